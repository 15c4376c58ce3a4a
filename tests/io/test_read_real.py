"""The real files, as they were published."""

import pytest

import ironsieve as iv
from ironsieve.io.write import write_parts

LABELS = {
    "AirQualityUCI.csv": "C6H6(GT)",
    "AirQualityUCI.xlsx": "C6H6(GT)",
    "titanic.csv": "Survived",
    "medical_sparse.arff": "Class-4-753_0",
    "rmftsa_mtwashnh6597.arff": "MaxT",
    "weather.numeric.arff": "play",
}
UNUSABLE = {"zeek_json_conn.log": "--label"} | dict.fromkeys(
    ["cicids2017_flows_xss.csv", "cicids2017_m1.csv", "cicids2017_tu1.csv"], "only one class"
)


@pytest.mark.parametrize("folder", ["paper", "uci", "user", "wide", "ids", "ids/cicids2017_improved"])
def test_every_file_reads_and_selects(shared, folder):
    files = sorted((shared / "data" / folder).iterdir())
    assert files
    for file in files:
        table = iv.read(file, -1 if folder in ("paper", "uci") else LABELS.get(file.name))
        if cause := "only one class" if "/" in folder else UNUSABLE.get(file.name):
            with pytest.raises(iv.InputError, match=cause):
                iv.select(table, method="jmi")
        elif file.name.startswith("nslkdd_"):  # Lists of names, with nothing to learn from.
            assert table.source.num_columns == 2
        else:
            assert len(iv.select(table, method="jmi", k=2).indices) == 2, file


@pytest.mark.parametrize(
    ("file", "layout", "aside"),
    [
        ("ids/KDDTest+.txt.gz", "NSL-KDD", "difficulty"),
        ("ids/KDDTest+.arff.gz", "NSL-KDD", ""),
        ("ids/UNSW_NB15_training-set.zip", "UNSW-NB15", "id,sttl,dttl,stcpb,dtcpb,ct_state_ttl,attack_cat"),
        ("ids/cicids2017_th1.csv", "CIC-IDS2017", ""),
        (
            "ids/cicids2017_improved",
            "CIC-IDS2017",
            "id,Flow ID,Src IP,Src Port,Dst IP,Timestamp,Attempted Category",
        ),
        ("ids/ctu_test5-mixed.binetflow", "Argus", "StartTime,SrcAddr,Sport,DstAddr"),
        (
            "ids/iot23_34-1_conn.log.labeled.gz",
            "Zeek",
            "ts,uid,id.orig_h,id.orig_p,id.resp_h,tunnel_parents,detailed-label",
        ),
        ("uci/spambase.csv.gz", None, ""),
        ("user/adult.parquet", None, ""),
        ("wide/a1a", None, ""),
        ("wide/lung_small.mat", None, ""),
    ],
)
def test_layouts_survive_writing(shared, tmp_path, file, layout, aside):
    table = iv.read(shared / "data" / file)
    assert (table.layout, ",".join(name for name, _ in table.set_aside)) == (layout, aside)
    write_parts([table.source], tmp_path / "copy.csv")
    copy, both = iv.read(tmp_path / "copy.csv"), iv.read([shared / "data" / file, tmp_path / "copy.csv"])
    for other in (copy, both):
        assert (other.layout, other.label, other.set_aside) == (layout, table.label, table.set_aside)
    assert both.y.tolist() == 2 * table.y.tolist()
    head = table.source[:2000].to_pydict()
    assert copy.source[:2000].to_pydict() == both.source[len(table.y) :][:2000].to_pydict() == head


def test_the_other_label_is_set_aside_whichever_is_chosen(shared):
    table = iv.read(shared / "data/ids/iot23_34-1_conn.log.labeled.gz", "detailed-label")
    assert ("label", "second label") in table.set_aside
    assert None not in set(table.y)
    medical = iv.read(shared / "data/wide/medical_sparse.arff", LABELS["medical_sparse.arff"])
    assert (medical.X.shape, len(medical.set_aside)) == ((978, 1449), 44)
