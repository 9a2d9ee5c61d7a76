"""The graph's kind of job."""

from citewell.work.jobs import Job, JobState


class GraphJob(Job, frozen=True):
    """Has the graph's models read what is new in a collection."""

    class State(JobState, frozen=True):
        cause: str = ""
        """Why a model last gave nothing usable."""

    workflow = "upkeep"
    type: str = "graph"
    state: State = State()
