"""`select` for an attacker, and what a saved selection keeps of that."""

import numpy as np
import pandas as pd
import pytest

import ironsieve as iv


def test_picks_for_an_attacker_hold_up_where_plain_picks_do_not(traffic):
    plain, robust = iv.select(*traffic), iv.select(*traffic, rewrites=2)
    assert plain.names[0] == "size" and len(set(robust.names) & set("abcde")) >= 3
    plain, robust = iv.select(*traffic, k=2), iv.select(*traffic, k=6, rewrites=2)
    assert len(set(robust.names) & set("abcde")) >= 4
    assert iv.evade(plain, *traffic).detected_if_hardened[2] < 0.1
    assert iv.evade(robust, *traffic).detected_if_hardened[2] > 0.7


def test_columns_that_can_all_be_set_at_once_are_not_picked(traffic):
    names = iv.select(*traffic, forgeable=["size", "a"]).names
    assert len(names) >= 2 and set(names) <= set("bcde")


def test_an_amount_that_can_only_grow_is_picked_only_where_attacks_are_large(traffic):
    X, y = traffic
    growing = ["grow:size", "grow:noise"]
    assert not {"size", "noise"} & set(iv.select(X, y, k=3, forgeable=growing).names)
    assert iv.select(X.assign(size=300 - X["size"]), y, forgeable=growing).names[0] == "size"


def test_order_of_rows_and_columns_changes_nothing(traffic):
    X, y = traffic
    order = np.random.default_rng(0).permutation(len(y))
    options = {"k": 4, "rewrites": 1, "forgeable": ["grow:size", "a", "b"]}
    assert iv.select(X.iloc[order, ::-1], y.iloc[order], **options).names == iv.select(X, y, **options).names


def test_a_streamed_file_is_disguised_as_one_in_memory(traffic, tmp_path):
    traffic[0].assign(label=traffic[1]).to_csv(tmp_path / "flows.csv", index=False)
    whole, streamed = (
        iv.read(tmp_path / "flows.csv", benign="normal", stream=each) for each in (False, True)
    )
    found = [iv.select(table, k=3, forgeable="grow:size").names for table in (whole, streamed)]
    assert found[0] == found[1] and "size" not in found[0]
    assert iv.evade(iv.select(streamed, k=1), streamed, most_attacks=3).rows.column_names[-1] == "label"


def test_the_attacker_is_saved_and_each_part_can_be_replaced(traffic, tmp_path):
    options = {"rewrites": 1, "forgeable": ["grow:size", "a"], "scoring": "detection@5%"}
    iv.select(*traffic, k=3, include=["size", "a", "b"], **options).save(tmp_path / "picks.json")

    def attacker(**given):
        study = iv.evade(iv.load(tmp_path / "picks.json"), *traffic, most_attacks=6, **given)
        return study.rewrites, set(study.weakest), study.growing, study.false_alarms

    assert attacker() == (1, {"size", "a"}, ("size",), 0.05)
    assert attacker(rewrites=2) == (2, {"size", "a"}, ("size",), 0.05)
    assert attacker(forgeable="b") == (None, {"b"}, (), 0.05)


def test_check_and_update_keep_to_the_saved_attacker(traffic):
    robust = iv.select(*traffic, rewrites=2)
    assert set(robust.names) - {"noise", "service"} <= set(iv.update(robust, *traffic).names)
    assert iv.check(iv.select(*traffic, k=1), *traffic).passed
    assert not iv.check(iv.select(*traffic, k=1, rewrites=2), *traffic).passed


LAYOUTS = {
    "UNSW-NB15": ("sbytes", "sload", "dbytes ct_srv_src ct_dst_ltm"),
    "CIC-IDS2017": (" Total Fwd Packets", "Flow IAT Mean", "Total_Backward_Packets Flow_Duration"),
    "CIC-IDS2018": ("Tot Fwd Pkts", "Flow IAT Mean", "Tot_Bwd_Pkts Flow_Duration"),
    "Zeek": ("orig_bytes", "history", "resp_bytes ts id.orig_h id.resp_h"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_known_layouts_have_a_list_and_a_plain_selection_warns(layout):
    grows, free, others = LAYOUTS[layout]
    fixed = others.split()[0]
    random, y = np.random.default_rng(0), np.arange(200) % 2
    X = pd.DataFrame({name: random.integers(0, 9, 200) for name in (grows, free, *others.split())})

    def leaning(name, **options):
        notes = iv.select(X.assign(**{name: X[name] + 9 * y}), y, k=1, **options).notes
        return [note for note in notes if "an attacker can set" in note]

    assert grows.strip() in leaning(grows)[0]
    assert not leaning(fixed) and not leaning(grows, rewrites=1)
    picked = iv.select(X, y, method="mim", k=3, include=[grows, free, fixed])
    study = iv.evade(picked, X, y, forgeable="known", most_attacks=3)
    assert (set(study.weakest), study.growing) == ({grows, free}, (grows,))


def test_padding_hides_attacks_in_nsl_kdd_unless_the_picks_expect_it(shared):
    table = iv.read(shared / "data/ids/KDDTrain+_20Percent.txt.gz", benign="normal").take(np.arange(4000))
    plain, robust = iv.select(table, k=4), iv.select(table, k=4, forgeable="known")
    assert any("src_bytes" in note and "an attacker can set" in note for note in plain.notes)
    before, after = (iv.evade(each, table, forgeable="known", most_attacks=300) for each in (plain, robust))
    assert before.weakest[0] == "src_bytes" and before.detected[-1] < before.detected[0] - 0.1
    assert after.detected_if_hardened[-1] > 0.9
