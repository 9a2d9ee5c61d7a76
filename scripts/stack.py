"""For a stack on AWS, with your own AWS credentials.

python scripts/stack.py check ENV      says whether the account's Lambda quotas fit it
python scripts/stack.py models ENV     puts the models in its bucket
python scripts/stack.py connect ENV    prints its URL and cluster key
python scripts/stack.py redrive ENV    sends what is in its dead-letter queues through again
"""

import shlex
import sys
import tomllib
from pathlib import Path
from typing import Any

import boto3
import yaml
from botocore.exceptions import BotoCoreError, ClientError

from citewell.aws.operations import DeployedStack
from citewell.aws.quotas import Quotas
from citewell.settings import load_settings

ROOT = Path(__file__).resolve().parents[1]


def options_of(environment: str) -> dict[str, Any]:
    config = tomllib.loads((ROOT / "samconfig.toml").read_text())
    if environment not in config:
        sys.exit(f"samconfig.toml has no environment {environment}.")
    return config[environment]["global"]["parameters"] | config[environment]["deploy"]["parameters"]


def deployed(environment: str) -> DeployedStack:
    options = options_of(environment)
    session = boto3.Session(region_name=options.get("region"), profile_name=options.get("profile"))
    return DeployedStack(session.client, options["stack_name"])


def needs(options: dict[str, Any]) -> tuple[int, int]:
    """The most runs at once, and the largest function's memory in MB."""
    template = yaml.load((ROOT / "template.yaml").read_text(), yaml.BaseLoader)
    overrides = options.get("parameter_overrides", [])
    pairs = shlex.split(overrides if isinstance(overrides, str) else " ".join(overrides))
    runs = dict(pair.partition("=")[::2] for pair in pairs).get("MaxActiveRuns")
    memory = max(int(one.get("Properties", {}).get("MemorySize", 0)) for one in template["Resources"].values())
    return int(runs or template["Parameters"]["MaxActiveRuns"]["Default"]), memory


def check(environment: str) -> bool:
    """Whether to go on. Quotas never hold up the update of a stack that is running."""
    stack, (runs, memory) = deployed(environment), needs(options_of(environment))
    quotas, is_update = Quotas(stack.client), stack.exists()
    shortfalls = list(quotas.shortfalls(runs, None if is_update else memory))
    for line in (*quotas.unchecked, *shortfalls):
        print(line, file=sys.stderr)
    return is_update or not shortfalls


def main(arguments: list[str]) -> None:
    match arguments:
        case ["check", environment]:
            sys.exit(None if check(environment) else "Nothing was deployed.")
        case ["models", environment]:
            deployed(environment).publish_models(load_settings())
        case ["connect", environment]:
            stack = deployed(environment)
            print(f"export CITEWELL_URL={stack.outputs['ApiUrl']}")
            # A pipeline's log is no place for the key.
            hidden = f"... # from the secret {stack.outputs['ClusterKeySecret']}"
            print(f"export CITEWELL_API_KEY={stack.cluster_key() if sys.stdout.isatty() else hidden}")
        case ["redrive", environment]:
            outcome = deployed(environment).redrive()
            for queue, (sent, left) in outcome.items():
                print(f"{queue}: {sent} sent through again, {left} left")
            sys.exit(any(left for _, left in outcome.values()))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (BotoCoreError, ClientError) as error:
        sys.exit(f"{error}\nSign in with `aws login`, or check AWS_PROFILE and AWS_DEFAULT_REGION.")
