"""Blanks and duplicates."""

from helpers import published, shared

HEADER = "station,date,sample type,parameter,result,unit\n"


def test_a_field_blank_that_detects_something_flags_its_visit():
    sql = published(
        HEADER
        + """A,2023-05-02 09:00,Routine,cl,20,mg/L
A,2023-05-02 09:00,Routine,so4,20,mg/L
A,2023-05-02 09:00,Routine,tss,20,mg/L
A,2023-05-02 09:10,Field blank,cl,3,mg/L
A,2023-05-02 09:10,Field blank,so4,<1,mg/L
A,2023-05-02 09:10,Field blank,pH,6,
A,2023-05-02 09:10,Lab blank,tss,2,mg/L
B,2023-05-02 11:00,Routine,cl,20,mg/L
A,2023-06-02 09:00,Routine,cl,20,mg/L
B,2023-06-02 11:00,Routine,cl,20,mg/L
C,2023-06-02 12:00,Routine,cl,<1,mg/L
,2023-06-02 12:00,Trip blank,cl,2,mg/L
"""
    )
    assert sql("SELECT check_name, parameter, outcome, values_flagged FROM quality_control") == [
        ("field blank", "cl", "fail", 1),
        ("field blank", "so4", "pass", None),
        ("lab blank", "tss", "fail", None),
        ("field blank", "cl", "fail", 2),
    ]
    flagged = "SELECT station_id, month(sampled_at), parameter FROM measurements WHERE flag = 'contaminated'"
    assert sql(f"{flagged} ORDER BY ALL") == [("A", 5, "cl"), ("A", 6, "cl"), ("B", 6, "cl")]


def test_duplicates_are_compared_with_their_originals():
    sql = published(
        HEADER
        + """A,2023-05-02 09:00,Field duplicate,cl,22,mg/L
A,2023-05-02 09:00,Routine,cl,18,mg/L
A,2023-05-02 09:00,Routine,so4,10,mg/L
A,2023-05-02 09:00,Routine,so4,30,mg/L
A,2023-05-02 09:00,Routine,tss,10,mg/L
A,2023-05-02 09:15,Quality Control Sample-Field Replicate,tss,10,mg/L
A,2023-05-02 09:00,Lab duplicate,tss,<20,mg/L
A,2023-05-02 09:00,Routine,pH,7,
A,2023-05-02 09:00,Field duplicate,pH,7.8,
,2023-05-02 09:00,Lab duplicate,cl,5,mg/L
"""
    )
    assert sql("SELECT parameter, original_value, round(relative_difference), outcome FROM quality_control") == [
        ("cl", 18, 20, "pass"),
        ("so4", 10, 100, "fail"),
        ("tss", 10, 0, "pass"),
        ("tss", 10, None, "cannot tell"),
        ("ph", 7, 11, "fail"),
        ("cl", None, None, "cannot tell"),
    ]


def test_a_stations_name_makes_no_blank_unless_it_is_one_and_a_blank_can_be_corrected():
    first = """EB-1,2023-05-02,Routine,cl,<0.01,mg/L
EB-1,2023-05-02,Lab duplicate,cl,25,mg/L
EB-1,2023-05-02,Routine,so4,20,mg/L
EB-1,2023-05-02,Routine,tss,20,mg/L
EB-1,2023-05-02,Field blank,tss,9,mg/L
Field Blank,2023-05-02,,so4,2,mg/L
"""
    sql = published(HEADER + first, HEADER + "EB-1,2023-05-02,Field blank,tss,<1,mg/L\n")
    assert sql("SELECT check_name, parameter, outcome FROM quality_control") == [
        ("lab duplicate", "cl", "fail"),
        ("field blank", "so4", "fail"),
        ("field blank", "tss", "pass"),
    ]
    assert sql("SELECT parameter FROM measurements WHERE flag = 'contaminated'") == [("so4",)]


def test_two_methods_are_no_duplicates():
    assert published(shared("data/eccc_missouri_basin.csv").read_bytes())("SELECT count(*) FROM quality_control") == [
        (0,)
    ]


def test_a_real_programmes_checks_are_all_there():
    sql = published(shared("data/masswater_qc.csv").read_bytes())
    counts = dict(sql("SELECT check_name, count(*) FROM quality_control GROUP BY ALL"))
    assert counts == {"field blank": 29, "lab blank": 17 + 21, "lab duplicate": 40 + 51}
