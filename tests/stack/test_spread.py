import pytest

from tests.research.spreading import SPREAD, outcome, several_segments

pytestmark = pytest.mark.stack


def test_a_run_that_is_spread_over_a_map_state_answers_as_one_function_does(stack, api, reconfigured):
    collection = several_segments(api)
    expected = {name: outcome(collection, name) for name in ("rule", "amended")}
    with reconfigured("ResearchStageFunction", **SPREAD):
        assert {name: outcome(collection, name) for name in expected} == expected

    workflows = stack.client("stepfunctions")
    executions = workflows.list_executions(stateMachineArn=stack.resources["ResearchWorkflow"])["executions"]
    last = max(executions, key=lambda execution: execution["startDate"])["executionArn"]
    events = workflows.get_execution_history(executionArn=last, maxResults=1000)["events"]
    assert "Scouting" in {event.get("stateEnteredEventDetails", {}).get("name") for event in events}
