"""Stretches of a note that hold no shorthand, whatever their letters: addresses, names, dates and labels.

Every repeat is bounded, so that no input takes more than linear time.
"""

import re
from collections.abc import Iterator

_GAP = r"[^\S\r\n]{1,3}"
_MAYBE_GAP = r"[^\S\r\n]{0,3}"
_CAPITAL = r"[A-ZÀ-ÞĀ-Ž]"
_WHOLE = r"[\w'’-]{0,30}+(?![/&+])"  # "c/o" is no name
_NAME = rf"(?!(?:Pt|[DHRST]x)\b){_CAPITAL}[a-zß-ž]{_WHOLE}"
_INITIALS = rf"(?:[A-Z]\.{_MAYBE_GAP}){{0,3}}"
_PARTICLES = r"(?:(?:van|von|de|der|del|di|da|la|le|al|el|bin) ){0,2}"
_CREDENTIAL = r"(?:M\.?D|R\.?N|NP|PA-C|PharmD|LCSW|LPN|CNP|CRNA|DPT|MSW|MBBS)\b"
_FULL_NAME = (
    rf"{_INITIALS}{_PARTICLES}(?:[A-Z]{{3,30}} (?!{_CREDENTIAL})[A-Z]{{2,30}}\b(?! [A-Z]{{2}})|{_CAPITAL}{_WHOLE})"
    rf"(?:{_GAP}{_INITIALS}{_PARTICLES}{_NAME}){{0,2}}"
)
_MONTH = r"(?i:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)"
_NOT_A_DOSE = rf"(?![.,]?\d|{_MAYBE_GAP}(?i:%|mg|mcg|ml|u|units|lbs?|kg)\b)"
_FIELD = r"(?:NAME|DATE|AGE|ID|MRN|SSN|DOB|PHI|PHONE|URL|LOCATION|PATIENT|DOCTOR|HOSPITAL|INITIALS|PLACE|INSTITUTION)"
_LINE_END = rf"(?=\.?{_MAYBE_GAP}\r?$)"

_PLACEHOLDERS = [
    r"\[\*\*[^\]\n]{0,200}\*\*\]",  # MIMIC
    r"_%#\w{1,60}#%_",  # CASI
    rf"\*\*{_FIELD}\b[A-Z-]{{0,20}}(?:\[[^\]\n]{{0,100}}\]|<[^>\n]{{0,100}}>)?",  # De-ID
    r"<[A-Z][A-Z_\d-]{1,30}>|\{\{[^}\n]{0,100}\}\}|@[A-Z]{2,30}@",
    rf"[\[<{{](?:[A-Z]{{1,20}}[ _-]){{0,2}}{_FIELD}(?:[ _-]?[A-Z\d]{{1,10}}){{0,2}}+[\]>}}]",
    r"</?[a-z][a-z\d]{0,9}(?: [\w-]{1,20}=[^<>\n]{0,200})? ?/?>",  # HTML
    r"&(?:amp|[lg]t|quot|apos|nbsp|#\d{1,6}|#x\w{1,5});",
    rf"/s/{_GAP}{_FULL_NAME}",
]
_NAMES = [
    rf"Drs\b\.?{_MAYBE_GAP}{_FULL_NAME}(?:(?:,|,? and|,? &) {_NAME}){{0,5}}",
    rf"(?:Dr|Mr|Mrs|Ms|Mx|Prof)\b(?:\.?{_MAYBE_GAP}(?:{_FULL_NAME}|(?=[_\[])))",
    rf"(?:Mr|Mrs|Ms|Mx)\.|(?:Miss|Doctor|Professor|Nurse|dr|DR|mr|St\.?){_GAP}{_INITIALS}{_NAME}",
    # With no case to go by, "MR." and "ms." are titles only where a person is to be expected.
    rf"(?:(?i:mrs|prof)\b\.?|(?i:dr)\.|DR(?= [A-Z]{{2,30}}{_LINE_END})"
    rf"|(?:^|(?<=BY |TO )|(?<=PER |SAW )|(?<=WITH ))M[RS]\.(?= (?:[A-Z]{{2}}|[_\[]))"
    rf"|(?:^|(?<=by |to )|(?<=per |saw )|(?<=with ))m[rs]\.(?= [a-z]{{2}}))"
    rf"{_MAYBE_GAP}(?:[A-Za-z]\.{_MAYBE_GAP}){{0,3}}(?:[A-Za-z]{_WHOLE}|(?=[_\[]))",
    rf"(?:{_INITIALS}{_NAME}{_GAP}|[A-Z]\.{_MAYBE_GAP}){{1,2}}{_NAME}(?=,?{_GAP}{_CREDENTIAL})",
]
_SIGNATURES = [
    r"(?i:(?:(?:co-?)?signed|dictated|transcribed|authored|typed)(?: by:?|:)|(?:signature|initials|author):"
    r"|(?:(?<![a-z] )|(?<=patient )|(?<=last |full ))name:|(?:regards|sincerely),|thanks,(?=\r?\n))"
    rf"\s{{0,4}}(?:(?i:dr)\.? ?)?(?:{_FULL_NAME}(?:, (?!{_CREDENTIAL})[A-Z]\w{{1,30}}{_LINE_END})?"
    rf"|[a-z]{{2,4}}{_LINE_END})",
    rf"(?i:signed){_GAP}(?!AMA|DNR)[A-Za-z]{{2,3}}{_LINE_END}",
    r"^[A-Z]{2,3}/[a-z]{2,3}(?=\s{0,9}\Z)",  # a dictation's last line: author and typist
]
_LABELS = [
    rf"(?i:stage|grade|type|class|phase|factor|lead|group|war|tanner|vitamin|hepatitis|nerves?|cn|vit|hep){_GAP}"
    r"(?P<label>(?:[IVX]{1,4}[A-Ca-c]?|[ivx]{2,4}|[A-Ea-eKS])(?:[-/][IVX]{1,4})?)\b(?![/&+.]\w)",
    # A laboratory's "high" and "low" would be read as hours and litres.
    r"(?i:hg?b|hct|[rw]bc|plt|mcv|na|k|cl|co2|hco3|bun|cr|glu|ca|phos|alb|a[ls]t|alp|tsh|inr|crp|sodium|potassium"
    r"|chloride|calcium|glucose|creatinine|albumin|ha?emoglobin|platelets):?[ \t]{1,20}\d{1,4}(?:\.\d{1,3})?"
    r"(?:[ \t]{1,20}\w{1,5}/\w{1,3})?[ \t]{0,20}\(?(?P<flag>[HL]{1,2})\b(?!/)",
    rf"\d{{1,2}}(?:st|nd|rd|th)?[ /-]?{_MONTH}\b|{_MONTH}\.?[ /-]?(?:\d\d?|\d{{4}})\b{_NOT_A_DOSE}",
    r"(?i:(?:mm|dd)[/.-](?:mm|dd)[/.-]yy(?:yy)?|yyyy[/.-]mm[/.-]dd)\b",
    r"(?i:p\.? ?o\.? box|ms contin|vis-[aà]-vis)\b",
]
_PROTECTED = re.compile(
    rf"(?=[\[_*{{@<&/])(?:{'|'.join(_PLACEHOLDERS)})|\b(?=\w)(?:{'|'.join(_NAMES + _SIGNATURES + _LABELS)})",
    re.MULTILINE,
)
_ADDRESS = re.compile(
    r"://|\bwww\.|[\w.+-]@[\w-]{1,63}\.[a-z]{2}|\w\w\.[a-z]{2,4}/\w\w|\b[a-z]:\\|\\\\\w|(?<!\S)~?/\w{2,40}/\w{1,40}[/.]"
    r"|\w\.(?:com|org|net|edu|gov|info|io|nhs\.uk|co\.uk|pdf|docx?|xlsx?|csv|txt|jpe?g|png|dcm|html?)\b",
    re.IGNORECASE,
)


def protected_spans(text: str) -> Iterator[tuple[int, int]]:
    """In no particular order, and some may overlap."""
    for match in _PROTECTED.finditer(text):
        yield match.span(match.lastgroup or 0)
    if _ADDRESS.search(text):
        yield from (run.span() for run in re.finditer(r"\S+", text) if _ADDRESS.search(run[0]))
