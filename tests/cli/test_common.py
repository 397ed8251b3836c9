import io
import signal
import threading

from symid.cli import common


def test_quick_work_shows_no_progress(capsys):
    with common.progress() as say:
        say("working on it")
    assert capsys.readouterr() == ("", "")


def test_long_work_shows_its_latest_message_on_standard_error(monkeypatch):
    shown = threading.Event()

    class Stream(io.StringIO):
        def flush(self):
            if "second" in self.getvalue():
                shown.set()

    monkeypatch.setattr("sys.stderr", Stream())
    monkeypatch.setattr(common, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(common, "_LOG_SECONDS", 0.01)
    with common.progress() as say:
        say("first")
        say("second")
        assert shown.wait(30)


def test_a_kill_unwinds_the_command_so_that_it_ends_its_processes(cli, monkeypatch):
    before = signal.getsignal(signal.SIGTERM)
    monkeypatch.setattr(common, "read_stream", lambda *arguments, **options: signal.raise_signal(signal.SIGTERM))
    assert cli("identify", "-").code == 128 + signal.SIGTERM
    assert signal.getsignal(signal.SIGTERM) == before
