"""Agencies' layouts, each as a few made-up rows under its own headers."""

import io
import zipfile

import pytest
from helpers import read


def lines(*rows):
    return "\n".join([*rows, ""])


def found(content, preset):
    outcome = read(content)
    assert outcome.contents.plans[0][1].preset == preset
    values = " ".join(f"{code}={sign or ''}{value:.4g}" for _, _, code, value, sign in outcome.rows)
    return {row[:2] for row in outcome.rows}, values, outcome


def test_the_environment_agency_since_2025():
    river = "XX-1,2026-02-03T10:15:00,RIVER / RUNNING SURFACE WATER"
    content = lines(
        "id,samplingPoint.notation,phenomenonTime,sampleMaterialType,determinand.prefLabel,result,unit",
        f"r1,{river},Ammoniacal Nitrogen as N,<0.03,MILLIGRAM PER LITRE",
        f"r2,{river},Zinc,8,MICROGRAM PER LITRE",
        f'r3,{river},"Oxygen, Dissolved, % Saturation",96,PERCENTAGE',
        "r4,XX-2,2026-02-03T11:00:00,FINAL SEWAGE EFFLUENT,Zinc,80,MICROGRAM PER LITRE",
    )
    samples, values, _ = found(content, "environment_agency_2025")
    assert (samples, values) == ({("XX-1", "2026-02-03 10:15:00")}, "nh4=<0.03864 o2_saturation=96 zn_total=8")


def test_the_present_names_of_eccc():
    results = [
        "21.6,DEG C,2062,TEMPERATURE WATER",
        "25.0,DEG C,2061,TEMPERATURE WATER",
        "510,US/CM,2047,SPECIFIC CONDUCTANCE (FIELD)",
        "8.1,PH UNITS,10302,PH (FIELD)",
        "14,MG/L,10401,RESIDUE NONFILTERABLE",
        "0.02,MG/L,15253,ORTHOPHOSPHATE DISSOLVED",
    ]
    header = "SITE_NO,DATE_TIME_HEURE,VALUE_VALEUR,UNIT_UNITÉ,VMV_CODE,VARIABLE"
    _, values, outcome = found(lines(header, *(f"X1,2022-07-04 10:00,{result}" for result in results)), "eccc")
    assert [value for value in values.split() if "=25" not in value] == [
        "ec=510",
        "ph=8.1",
        "tss=14",
        "water_temp=21.6",
    ]
    assert outcome.held[["parameter", "hold_rule"]].values.tolist() == [["po4", "unclear_basis"]]


def test_ceden():
    results = [
        "samplewater|Temperature|18|Deg C|=|-88|None",
        "air|Temperature|22|Deg C|=|-88|None",
        "samplewater|Ammonia as N, Total||mg/L|ND|0.05|None",
        "samplewater|E. coli|2420|MPN/100 mL|>|1|None",
        "samplewater|Chloride, Dissolved|9|mg/L|=|1|R",
    ]
    header = "StationCode|SampleDate|MatrixName|Analyte|Result|Unit|ResultQualCode|MDL|QACode"
    samples, values, _ = found(lines(header, *(f"X1|05/01/2023|{result}" for result in results)), "ceden")
    assert (samples, values) == ({("X1", "2023-05-01")}, "ecoli=>2420 nh4=<0.06439 water_temp=18")


def test_the_two_files_of_esdat():
    samples = [
        "SampleCode,Sampled_Date_Time,Field_ID,Sample_Type",
        "L_1,3 Feb 2026 09:30,Mill,Normal",
        "L_2,3 Feb 2026,,MB",
    ]
    results = [
        "SampleCode,OriginalChemName,Prefix,Result,Result_Unit,Total_or_Filtered,Result_Type",
        "L_1,Chloride,,30,mg/L,T,REG",
        "L_1,Zinc,<,0.005,mg/L,F,REG",
        "L_2,Chloride,<,1,mg/L,T,REG",
    ]
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("job.Sample2e.csv", lines(*samples))
        archive.writestr("job.Chemistry2e.csv", lines(*results))
    assert found(stream.getvalue(), "esdat")[:2] == ({("Mill", "2026-02-03 09:30:00")}, "cl=30 zn_dissolved=<5")


def test_a_certificate_of_als():
    content = lines(
        "Results,,Sample Type:,REG,DUP",
        ",,ALS Sample number:,L001,L002",
        ",,Sample date:,03/02/2026,03/02/2026",
        ",,Client sample ID (Primary):,Mill,Mill",
        "Analyte grouping/Analyte,Units,LOR,,",
        "Dissolved Metals by ICP-MS,,,,",
        "Iron,mg/L,0.05,<0.05,0.07",
        "Chloride by analyser,,,,",
        "Chloride,mg/L,1,30,34",
    )
    assert found(content, "als")[:2] == ({("Mill", "2026-02-03")}, "cl=30 fe_dissolved=<50")


@pytest.mark.parametrize(
    "content",
    [
        lines(
            "# daily values",
            "agency_cd\tsite_no\tdatetime\t123_00060_00003\t123_00060_00003_cd",
            "5s\t15s\t20d\t14n\t10s",
            "USGS\t00000001\t2023-05-16\t100\tA",
            "USGS\t00000001\t2023-05-17\t200\tA:e",
            "USGS\t00000001\t2023-05-18\tIce\tP",
        ),
        lines(
            '"","agency_cd","site_no","Date","X_00060_00003","X_00060_00003_cd"',
            '"1","USGS","00000001",2023-05-16,100,"A"',
            '"2","USGS","00000001",2023-05-17,200,"A e"',
            '"3","USGS","00000001",2023-05-18,NA,"P Ice"',
        ),
    ],
    ids=["rdb", "saved by R"],
)
def test_daily_values_of_usgs(content):
    _, values, outcome = found(content, "usgs_daily")
    assert values == "discharge=2.832 discharge=5.663"
    assert list(outcome.readings["flag"].fillna("")) == ["", "estimated"]
    assert outcome.standing[["station_id", "is_series"]].values.tolist() == [["USGS-00000001", True]] * 2


def test_a_preset_tells_of_a_mark_that_it_does_not_know():
    header = "MonitoringLocationIdentifier,ActivityStartDate,CharacteristicName,ResultMeasureValue,MeasureQualifierCode"
    _, values, outcome = found(lines(header, "X,2023-05-16,pH,7,", "X,2023-05-16,Chloride,30,QZX"), "wqp")
    assert values == "ph=7"
    assert "'QZX' are not known" in outcome.delivery.message


@pytest.mark.parametrize(
    ("preset", "header"),
    [
        ("naiades", "CdStationMesureEauxSurface;DatePrel;LbSupport;LbLongParamètre;RsAna;SymUniteMesure;CdRqAna"),
        (
            "hubeau",
            "code_station;date_prelevement;libelle_support;libelle_parametre;resultat;symbole_unite;code_remarque",
        ),
    ],
)
def test_the_french_exports_mark_a_non_detect_with_a_number(preset, header):
    results = ["Eau;Nitrates;10;mg(NO3)/L;1", "Eau;Ammonium;0.01;mg(NH4)/L;10", "Sédiments;Zinc;90;mg/(kg MS);1"]
    assert found(lines(header, *(f"01;2023-05-16;{result}" for result in results)), preset)[1] == "nh4=<0.01 no3=10"
