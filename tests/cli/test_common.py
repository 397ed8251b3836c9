import io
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
