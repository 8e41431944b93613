"""Stretches of a note that hold no shorthand, whatever their letters: addresses, names, dates and labels."""

import re
from collections.abc import Iterator

_GAP = r"[^\S\r\n]{1,3}"
_MAYBE_GAP = r"[^\S\r\n]{0,3}"
_NAME = r"[A-Z][a-z][\w'’-]{0,30}"
_INITIALS = rf"(?:[A-Z]\.{_MAYBE_GAP}){{0,3}}"
_FULL_NAME = rf"{_INITIALS}[A-Z][\w'’-]{{0,30}}(?:{_GAP}{_INITIALS}(?!Pt\b){_NAME}){{0,2}}"
_MONTH = r"(?i:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)"
_NOT_A_DOSE = rf"(?![.,]?\d|{_MAYBE_GAP}(?i:%|mg|mcg|ml|u|units|lbs?|kg)\b)"

# Every repeat is bounded, so that no input takes more than linear time.
_BRACKETED = [
    r"\[\*\*[^\]\n]{0,200}\*\*\]",  # MIMIC's placeholders
    r"_%#\w{1,60}#%_",  # CASI's
    r"\*\*[A-Z-]{2,30}(?:\[[^\]\n]{0,100}\]|<[^>\n]{0,100}>)",  # the De-ID program's
    r"\{\{[^}\n]{0,100}\}\}|@[A-Z]{2,30}@",  # template fields
    r"[\[<{](?:[A-Z]{1,20}[ _-]){0,2}(?:NAME|DATE|AGE|ID|MRN|SSN|DOB|PHI|PHONE|URL|LOCATION)[ _\d-]{0,6}[\]>}]",
    r"</?[a-z][a-z\d]{0,9}(?: [\w-]{1,20}=[^<>\n]{0,200})? ?/?>",  # HTML
    r"&(?:amp|[lg]t|quot|apos|nbsp|#\d{1,6}|#x\w{1,5});",
    rf"/s/{_GAP}{_FULL_NAME}",
]
_AT_A_WORD = [
    rf"(?:Dr|Drs|Mr|Mrs|Ms|Mx|Prof)\b(?:\.?{_MAYBE_GAP}(?:{_FULL_NAME}|(?=[_\[])))",
    rf"(?:Mr|Mrs|Ms|Mx)\.|(?:Miss|Doctor|Professor|Nurse|Sister){_GAP}{_INITIALS}{_NAME}",
    rf"(?:(?i:mrs|prof)\b\.?|(?i:dr)\.|(?<![a-z] )(?:M[RS]\.(?={_GAP}[A-Z]{{2}})|m[rs]\.))"
    rf"{_MAYBE_GAP}(?:[A-Za-z]\.{_MAYBE_GAP}){{0,3}}[A-Za-z]{{1,30}}",
    rf"(?:dr|DR|mr|St\.?){_GAP}{_NAME}",
    rf"(?i:(?:(?:co-?)?signed|dictated|transcribed|authored|typed)(?: by:?|:)|(?:signature|initials|author|name):"
    rf"|(?:regards|sincerely),)\s{{0,4}}(?:(?i:dr)\.? ?)?(?:{_FULL_NAME}|[a-z]{{2,4}}\b(?=\.?{_MAYBE_GAP}$))",
    rf"(?i:signed){_GAP}(?!AMA|DNR)[A-Za-z]{{2,3}}(?=\.?{_MAYBE_GAP}$)",
    rf"(?:[A-Z]\.{_MAYBE_GAP}|{_NAME}{_GAP}){{1,2}}{_NAME}(?=,{_GAP}(?:M\.?D|R\.?N|NP|PA-C|PharmD)\b)",
    r"^[A-Z]{2,3}/[a-z]{2,3}(?=\s{0,9}\Z)",  # a dictation's last line: author and typist
    rf"(?i:stage|grade|type|class|phase|factor|lead|group|war|tanner|vitamin|hepatitis|protein|nerves?|cn|vit|hep){_GAP}"
    r"(?P<label>(?:[IVX]{1,4}[A-Ca-c]?|[ivx]{2,4}|[A-Ea-eKS])(?:[-/][IVX]{1,4})?)\b(?![/&+.]\w)",
    rf"\d{{1,2}}(?:st|nd|rd|th)?[ /-]?{_MONTH}\b|{_MONTH}\.?[ /-]?(?:\d\d?|\d{{4}})\b{_NOT_A_DOSE}",
]
_PROTECTED = re.compile(rf"(?=[\[_*{{@<&/])(?:{'|'.join(_BRACKETED)})|\b(?=\w)(?:{'|'.join(_AT_A_WORD)})", re.MULTILINE)
_ADDRESS = re.compile(
    r"://|\bwww\.|[\w.+-]@[\w-]{1,63}\.[a-z]{2}|\w\.(?:com|org|net|edu|gov|info|io|nhs\.uk|co\.uk|pdf|docx?|txt|jpg|png)\b"
    r"|\b[a-z]:\\|\\\\\w",
    re.IGNORECASE,
)


def protected_spans(text: str) -> Iterator[tuple[int, int]]:
    """In no particular order, and some may overlap."""
    for match in _PROTECTED.finditer(text):
        yield match.span("label" if match["label"] else 0)
    if _ADDRESS.search(text):
        yield from (run.span() for run in re.finditer(r"\S+", text) if _ADDRESS.search(run[0]))
