"""The template and the code must agree, and so must the two homes."""

import json
import re
import runpy

import pytest

from citewell.api.app import GROUPS, routes_of
from citewell.aws.home import Stack
from citewell.aws.invoking import ApiFunctions
from citewell.aws.messaging import EVENT_SOURCE, NUDGE_TYPE
from citewell.aws.table import DUE_INDEX
from citewell.aws.triggers import METRICS
from citewell.local import home as local
from citewell.local.machine import load_machines
from citewell.settings import Settings
from citewell.store.records import Record
from tests.aws.emulator import ROOT, resources, template

FUNCTIONS = resources("AWS::Serverless::Function")
WIRED_LOCALLY = (ROOT / "layers/core/citewell/local/home.py").read_text()


def source_of(function):
    return (ROOT / FUNCTIONS[function]["CodeUri"] / "app.py").read_text()


def events(kind):
    found = ((name, event) for name, function in FUNCTIONS.items() for event in function.get("Events", {}).values())
    return [(name, event["Properties"]) for name, event in found if event["Type"] == kind]


def gateway_target(method, path):
    """The most specific resource takes the request, whether or not it has the method."""

    def matches(resource):
        return re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", resource.replace("{proxy+}", ".+")), path)

    def specificity(resource):
        return [(part != "{proxy+}") + (not part.startswith("{")) for part in resource.split("/")]

    routes = {(event["Path"], event["Method"]): name for name, event in events("Api")}
    resource = max((resource for resource, _ in routes if matches(resource)), key=specificity, default=None)
    return routes.get((resource, method))


def routes_in(app):
    from fastapi.routing import iter_route_contexts

    return [(method, route.path) for route in iter_route_contexts(app.routes) for method in route.methods]


@pytest.mark.parametrize("group", GROUPS)
def test_every_route_of_the_app_reaches_the_function_that_serves_it(group):
    [function] = [name for name in FUNCTIONS if f'api_handler("{group}"' in source_of(name)]
    routes = routes_in(routes_of([group]))
    assert routes
    reached = {(method, path): gateway_target(method, re.sub(r"\{[^}]+\}", "x", path)) for method, path in routes}
    assert reached == dict.fromkeys(routes, function)
    assert [path for _, path in routes if not gateway_target("OPTIONS", re.sub(r"\{[^}]+\}", "x", path))] == []


def test_no_resource_is_one_that_a_rest_api_refuses():
    parts = {part for _, event in events("Api") for part in event["Path"].split("/")}
    assert [part for part in parts if not re.fullmatch(r"[\w.:-]*|\{\w+\+?\}", part)] == []


def test_both_homes_have_the_same_schedules():
    seconds = {"rate(1 minute)": 60, "rate(1 day)": 86_400}
    deployed = {json.loads(event["Input"])["schedule"]: seconds[event["Schedule"]] for _, event in events("Schedule")}
    assert deployed == local.SCHEDULES


def test_both_homes_run_the_same_workflows_on_functions_that_they_may_call():
    machines = resources("AWS::Serverless::StateMachine")
    deployed = {machine["Name"]["Sub"].removeprefix("${AWS::StackName}-"): machine for machine in machines.values()}
    assert deployed.keys() == load_machines().keys()
    for workflow, machine in deployed.items():
        assert machine["DefinitionUri"].endswith(f"/{workflow}.asl.json")
        called = set(re.findall(r"\$\{(\w+)\}", (ROOT / machine["DefinitionUri"]).read_text()))
        allowed = {arn["GetAtt"].removesuffix(".Arn") for arn in machine["Policies"][0]["Statement"][0]["Resource"]}
        assert called == machine["DefinitionSubstitutions"].keys() == allowed
    everyone = [{"Ref": name} for name in machines]
    assert (
        resources("AWS::IAM::ManagedPolicy")["StartWorkflows"]["PolicyDocument"]["Statement"][0]["Resource"] == everyone
    )
    assert dict(events("EventBridgeRule"))["CleanupFunction"]["Pattern"]["detail"]["stateMachineArn"] == everyone


def test_both_homes_follow_the_same_stream_rules_and_queue():
    mappings = {
        m["FunctionName"]["Ref"]: m["EventSourceArn"]["GetAtt"]
        for m in resources("AWS::Lambda::EventSourceMapping").values()
    }
    rules = {name: event["Pattern"]["source"][0] for name, event in events("EventBridgeRule")}
    calls = {
        ("RelayFunction", "Table.StreamArn"): "relay, self._ports",
        ("WebhookSenderFunction", "WebhookQueue.Arn"): "webhooks.deliver(",
        ("WebhookFanOutFunction", EVENT_SOURCE): "services.fan_out(",
        ("CleanupFunction", "aws.states"): "services.execution_ended(",
    }
    assert {*mappings.items(), *rules.items()} == calls.keys()
    assert [call for call in calls.values() if call not in WIRED_LOCALLY] == []
    assert dict(events("EventBridgeRule"))["WebhookFanOutFunction"]["Pattern"]["detail-type"] == [NUDGE_TYPE]
    assert {record.kind for record in Record.__subclasses__() if record.feed} == set(local.FEEDS)
    assert [index["IndexName"] for index in resources("AWS::DynamoDB::Table")["Table"]["GlobalSecondaryIndexes"]] == [
        DUE_INDEX
    ]


def test_every_variable_in_the_template_is_a_setting():
    on_aws = [f"aws_{name}" for name in (*Stack.model_fields, *ApiFunctions.model_fields)]
    known = {f"CITEWELL_{name}".upper() for name in (*Settings.model_fields, *on_aws)}
    for function in (template()["Globals"]["Function"], *FUNCTIONS.values()):
        names = function.get("Environment", {}).get("Variables", {})
        assert {name for name in names if name.startswith("CITEWELL_")} <= known


def test_no_role_is_allowed_everything_on_anything():
    policies = [policy["PolicyDocument"] for policy in resources("AWS::IAM::ManagedPolicy").values()]
    own = [one["If"][1] if "If" in one else one for function in FUNCTIONS.values() for one in function["Policies"]]
    policies += [policy for policy in own if "Statement" in policy]
    allowed = [statement for policy in policies for statement in policy["Statement"] if statement["Effect"] == "Allow"]
    allowed.remove(
        {"Effect": "Allow", "Action": ["textract:DetectDocumentText"], "Resource": "*"}
    )  # It has no resources.
    assert [one for one in allowed if "*" in str(one["Action"]) or "'*'" in repr(one["Resource"])] == []


def test_only_the_functions_that_store_or_use_a_connectors_token_may_read_it():
    has_table = {name: one["Policies"] for name, one in FUNCTIONS.items() if {"Ref": "UseTable"} in one["Policies"]}
    readers = {name for name, policies in has_table.items() if {"Ref": "HideTokens"} not in policies}
    assert readers == {"AdminApiFunction", "ConnectorFunction"}


def test_every_alarm_watches_something_real_and_has_its_place_in_the_manual():
    manual, alarms = (ROOT / "docs/operating.md").read_text(), resources("AWS::CloudWatch::Alarm")
    assert [name for name in alarms if f"`{name}`" not in manual] == []
    assert {a["MetricName"] for a in alarms.values() if a["Namespace"] == "Citewell"} <= {
        *METRICS.values(),
        "WorkflowsFailed",
    }
    assert {f"{name}Alarm" for name in resources("AWS::SQS::Queue") if name.endswith("DeadLetters")} <= alarms.keys()


def test_the_build_fails_when_a_function_is_over_220_mb():
    check_sizes = runpy.run_path(str(ROOT / "scripts/build_layers.py"))["check_sizes"]
    with pytest.raises(SystemExit, match=r": Large\.$"):
        check_sizes({"Small": 220 * 2**20, "Large": 220 * 2**20 + 1})
