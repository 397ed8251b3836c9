"""The certificate format and its checker. Nothing here searches, or imports code that does."""

from symid.certificates.checker import check
from symid.certificates.findings import Checked, Finding
from symid.certificates.format import certificate_text, read_certificate

__all__ = ["Checked", "Finding", "certificate_text", "check", "read_certificate"]
