"""The little English and Latin that the aligner knows. It holds no abbreviations' senses."""

READINGS = {
    # Latin initials, as in q.d., b.i.d., p.o., a.c., h.s. and c (cum)
    "a": "before morning",
    "b": "twice two 2",
    "c": "with meals",
    "d": "right",
    "h": "bedtime",
    "k": "potassium",
    "o": "mouth eye",
    "p": "after post following by as",
    "q": "every each once four 4",
    "s": "without left",
    "t": "3",
    "w": "with within without",
    "x": "times for by except",
    "0": "zero no",
    "1": "one first once single primary i",
    "2": "two second twice double secondary to ii",
    "3": "three third triple iii",
    "4": "four fourth for iv",
    "5": "five fifth",
    "6": "six sixth",
    "7": "seven seventh day days",
    "8": "eight eighth",
    "9": "nine ninth",
    "&": "and",
    "@": "at",
    "+": "and plus positive with present",
    "-": "negative no minus without to absent",
    "#": "number fracture fractured pounds quantity",
    "?": "possible possibly query question questionable suspected",
    "%": "percent per",
    "/": "per or over",
    "=": "equals equal",
    "<": "less under below",
    ">": "greater more over above",
    "≤": "less at",
    "≥": "greater at",
    "~": "about approximately around",
    "±": "plus with",
    "°": "degrees degree hours",
    "↑": "increased increase elevated raised high",
    "↓": "decreased decrease reduced low",
    "→": "to leading",
    "℅": "complains complaining complained",
}
"""Words that a character stands for although they do not start with it."""

LEADING_WORDS = (
    "a an the and or of to in on at by as per via for with every each before after non left right two three four"
)
"""They lean on the next word, so an expansion seldom ends with one that no letter stands for."""

BINDING_WORDS = "a an and or of"
"""They lean on the word before, so an expansion seldom starts with one that no letter stands for."""

CLASSIFIERS = (
    "vitamin hemoglobin haemoglobin hepatitis influenza factor protein troponin complement degrees square cubic"
)
"""They say what kind of thing a bare letter is, as in "vitamin K" and "degrees Fahrenheit"."""

ENDINGS = ("s", "es", "d", "ed", "ing", "ly", "er", "est", "ful", "less", "ness", "n't")
"""A word that only gains one of these was inflected, not expanded."""

_PLAIN_WORDS = """
a i an as at be by do go he if in is it me my no of oh on or so to up us we
add age ago aid air all and any are arm ask ate bad bag bed big bit box boy but buy can car cat cry cup cut
day did die dog dry due ear eat egg end eye far fat fed few fit fix for get got gum gut guy had has her him
hip his hit hot how ice ill its jaw job key kid lay led leg let lie lip lot low man may men met mom dad new
nor not now odd off oil old one our out own pay pus put ran raw red rib run sad sat saw say see set sex she
sit six son sun tea ten the tip toe too top try two use via was way wet who why yes yet you
able ache acid acne also area arms away baby back bath been bell best bite blue body bone born both burn
busy calf call calm came care case cast cell chin clot cold come cool cord cure cyst dark date days dead
deep diet does done door dose down drop drug dull each ears ease easy edge else even ever eyes face fact
fair fall fast fear feed feel feet fell felt find fine firm five flat flow food foot four free from full
gain gait gave girl give goes gone good gout gray grip hair half hand hard have head heal hear heat heel
held help here high hips hold home hour hurt into itch july june just keep kept knee knew know lack last late left
legs less life lift like limb line lips list live lobe long look lose loss lost lump lung made main make
male many mass meal mild milk mood more most move much must nail name near neck need next nine node none
nose note numb okay once only onto open oral over pain pale palm part past pill pink plan play poor pull
pump push rash rate read rest ribs ring rise risk room rule safe said salt same scan scar seen self send
sent shot show sick side sign site size skin slow soft some soon sore stay step stop such sure take talk
tall tear tell term test than that them then they thin this time toes told took tube turn type unit upon
used vein very walk wall want ward warm wash weak wear week well went were what when wide wife will with
woke word work year your zero
"""
PLAIN_WORDS = frozenset(_PLAIN_WORDS.split())
"""Words short enough to pass for shorthand. One of them is a short form only where its letters fit."""
