import pytest

from tests.research.spreading import ASKED, SPREAD, outcome, several_segments

pytestmark = pytest.mark.stack


def test_a_run_that_is_spread_over_a_map_state_ranks_as_one_function_does(stack, api, reconfigured):
    collection = several_segments(api)
    answer, sources, scores = outcome(collection, ASKED[0])
    with reconfigured("ResearchStageFunction", **SPREAD):
        assert outcome(collection, ASKED[0]) == (answer, sources, pytest.approx(scores, abs=1e-3))

    workflows = stack.client("stepfunctions")
    executions = workflows.list_executions(stateMachineArn=stack.resources["ResearchWorkflow"])["executions"]
    last = max(executions, key=lambda execution: execution["startDate"])["executionArn"]
    events = workflows.get_execution_history(executionArn=last, maxResults=1000)["events"]
    assert "Scanning" in {event.get("stateEnteredEventDetails", {}).get("name") for event in events}
