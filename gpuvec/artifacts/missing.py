"""The marks that programs write in a cell that has no value."""

from collections.abc import Collection

#: As R, pandas, databases and spreadsheets spell them. "None" is not here, since it is also an answer that people give.
MISSING_MARKS = frozenset(
    {"NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "\\N"}
    | {"#N/A", "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!"}
)

# The countries of ISO 3166-1, and then other codes that stand beside them or beside NA for North America.
_PLACE_CODES = """
    AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR BS BT BV BW BY BZ CA CC
    CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO DZ EC EE EG EH ER ES ET FI FJ FK FM FO FR GA GB GD
    GE GF GG GH GI GL GM GN GP GQ GR GS GT GU GW GY HK HM HN HR HT HU ID IE IL IM IN IO IQ IR IS IT JE JM JO JP KE KG KH
    KI KM KN KP KR KW KY KZ LA LB LC LI LK LR LS LT LU LV LY MA MC MD ME MF MG MH MK ML MM MN MO MP MQ MR MS MT MU MV MW
    MX MY MZ NC NE NF NG NI NL NO NP NR NU NZ OM PA PE PF PG PH PK PL PM PN PR PS PT PW PY QA RE RO RS RU RW SA SB SC SD
    SE SG SH SI SJ SK SL SM SN SO SR SS ST SV SX SY SZ TC TD TF TG TH TJ TK TL TM TN TO TR TT TV TW TZ UA UG UM US UY UZ
    VA VC VE VG VI VN VU WF WS YE YT ZA ZM ZW
    UK EL XK EU OC AN EMEA APAC LATAM
"""


def marks_among(values: Collection[str]) -> set[str]:
    """Which of a column's distinct values mean "no value". Among codes of places, NA is Namibia or North America."""
    marks = set(MISSING_MARKS.intersection(values))
    if "NA" in marks:
        others = set(values) - marks - {""}
        if len(others.intersection(_PLACE_CODES.split())) > 0.8 * len(others):
            marks.remove("NA")
    return marks
