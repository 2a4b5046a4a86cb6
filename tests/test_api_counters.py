"""Exact counts from the Java API: of threads, scopes and budgets. The cases assert in Java."""

import pytest

from harness import api

FOUR_CARRIERS = ["-Djdk.virtualThreadScheduler.parallelism=4"]
with_and_without_sampling = pytest.mark.parametrize(
    "agent", [None, "alloc=16k,cpu=1ms"], ids=["jar", "sampled"]
)


@with_and_without_sampling
def test_counters_equal_the_jvms_to_the_byte(jvm_per_jdk, agent):
    api.run(jvm_per_jdk, "Counters.exact", agent=agent)


@pytest.mark.parametrize("flag", ["-Xint", "-XX:-UseTLAB"])
def test_counters_are_exact_on_the_slow_paths(jvm_per_jdk, flag):
    api.run(jvm_per_jdk, "Counters.exact", "Counters.acrossCollections", flags=[flag])


def test_collections_do_not_disturb_a_reader(jvm_per_collector):
    api.run(jvm_per_collector, "Counters.acrossCollections")


@with_and_without_sampling
def test_scopes_are_exact(jvm_per_jdk, agent):
    cases = "first nested overThreePoolThreads tasksCountForAncestorsAfterClose"
    cases += " inlineTaskCountsOnce readWhileOpen readWhileTasksEnd"
    api.run(jvm_per_jdk, *(f"Scopes.{case}" for case in cases.split()), agent=agent)


@pytest.mark.parametrize(
    "case",
    [
        "closedTwice",
        "closedOutOfOrder",
        "closedByItsInlineTask",
        "closedOnTheWrongThread",
        "neverClosed",
        "badArguments",
    ],
)
def test_misuse_leaves_other_counts_right(jvm, case):
    api.run(jvm, f"Misuses.{case}", agent="alloc=16k")


def test_scopes_past_the_depth_limit_are_noted(jvm):
    notes = api.record(jvm, "Misuses.tooDeep").profile.notes
    assert any("scope" in note.lower() for note in notes), notes


@pytest.mark.parametrize("agent", [None, "alloc=1m", "threads=none", "alloc=off"])
def test_budgets_fail_with_the_stacks_that_allocated(jvm_per_jdk, agent):
    api.run(jvm_per_jdk, "Budgets.verdicts", "Budgets.stacks", "Budgets.nested", agent=agent)


@pytest.mark.since_jdk(21)
@with_and_without_sampling
def test_the_first_use_may_be_on_a_virtual_thread(jvm_per_jdk, agent):
    api.run(jvm_per_jdk, "Virtuals.firstUse", agent=agent)


@pytest.mark.since_jdk(21)
def test_ten_thousand_virtual_threads_hold_only_their_own_bytes(jvm_per_jdk):
    cases = ["Virtuals.tenThousand", "Virtuals.wrapped"]
    api.run(jvm_per_jdk, *cases, agent="account=tenant", flags=FOUR_CARRIERS)


@pytest.mark.since_jdk(21)
def test_a_parked_virtual_thread_is_not_charged_for_its_carrier(jvm_per_jdk):
    api.run(jvm_per_jdk, "Virtuals.parkedBesideABusyOne", flags=api.ONE_CARRIER)
