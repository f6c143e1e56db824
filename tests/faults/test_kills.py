import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")


def test_killed_commands_lose_nothing_and_finish_when_run_again(address, tmp_path):
    from benchmarks.kills import Arena, Scenario, kills

    scenarios = [Scenario(command, False) for command in ("migration", "ingest")]
    scenarios += [Scenario(command, True) for command in ("accept", "rebuild", "restore")]
    killed = kills(Arena(address, tmp_path), scenarios, seed=1)  # which asserts what must hold after each
    assert [scenario for scenario, _ in killed] == scenarios
