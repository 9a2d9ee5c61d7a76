"""Counts each key's requests and credits, and holds it to its rate limit."""

import math
import random
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from citewell.access.keys import ApiKey
from citewell.clock import iso_or_none
from citewell.errors import RateLimited
from citewell.shapes.admin import KeyStats, Overview, UsageDay
from citewell.store.ports import ABSENT, Add, Delete, Item, Key, Put, Table, Write
from citewell.store.records import retrying, scan

# A DynamoDB item takes about 1,000 writes a second, so a day's counters are spread over several.
_SHARDS = 8
_CATEGORY = "in_"


def _days(count: int) -> list[str]:
    today = datetime.now(UTC).date()
    return [(today - timedelta(days=ago)).isoformat() for ago in reversed(range(count))]


def book_credits(key_id: str, run_id: str, credits: int) -> Put:
    """An item of the run's own, so that it cannot be booked twice and shares nothing with other runs."""
    return Put({"pk": f"credits#{key_id}", "sk": run_id, "credits": credits}, ABSENT)


def settle_credits(key_id: str, run_id: str, credits: int) -> list[Write]:
    """Moves a forgotten run's credits into the key's running total."""
    booked = Delete(Key(f"credits#{key_id}", run_id), {"credits": credits})
    return [booked, Add(Key(f"credits#{key_id}", "earlier"), {"credits": credits})]


class Counts(NamedTuple):
    """One reading of some keys' counters, so that every figure made from it agrees with the others."""

    shards: list[Item]
    credits: int

    def stats(self) -> KeyStats:
        """A week is the last 7 UTC days and a month the last 30, today included."""
        shards = self.shards
        failed = [shard for shard in shards if "last_error_at" in shard]
        last_error: Item = max(failed, key=lambda shard: shard["last_error_at"], default={})
        breakdown: Counter[str] = Counter()
        for shard in shards:
            breakdown.update(
                {name.removeprefix(_CATEGORY): n for name, n in shard.items() if name.startswith(_CATEGORY)}
            )

        def requests_in(days: int) -> int:
            first = _days(days)[0]
            return sum(shard["requests"] for shard in shards if shard["sk"] >= first)

        return KeyStats(
            total_requests=sum(shard["requests"] for shard in shards),
            requests_today=requests_in(1),
            requests_this_week=requests_in(7),
            requests_this_month=requests_in(30),
            error_count=sum(shard["errors"] for shard in shards),
            last_error_at=last_error.get("last_error_at"),
            last_error_message=last_error.get("last_error_message"),
            endpoint_breakdown=breakdown,
            credits=self.credits,
        )

    def history(self, days: int) -> list[UsageDay]:
        requests: Counter[str] = Counter()
        errors: Counter[str] = Counter()
        for shard in self.shards:
            requests[shard["sk"][:10]] += shard["requests"]
            errors[shard["sk"][:10]] += shard["errors"]
        return [UsageDay(date=date, requests=requests[date], errors=errors[date]) for date in _days(days)]


class Usage:
    def __init__(self, table: Table) -> None:
        self._table = table

    def count(self, key_id: str, category: str, error: str | None) -> None:
        now = time.time()
        counters = {"requests": 1, _CATEGORY + category: 1, "errors": int(error is not None)}
        noted: dict[str, str | float] = {"last_used_at": now}
        if error is not None:
            noted |= {"last_error_at": now, "last_error_message": error[:300]}
        self._table.add(Add(Key(f"usage#{key_id}", f"{_days(1)[0]}#{random.randrange(_SHARDS)}"), counters, noted))

    def admit(self, key: ApiKey) -> None:
        """A window lasts a minute from the request that opens it."""
        if key.rate_limit_per_minute is None:
            return
        window = Key(f"rate#{key.id}", "window")

        def open_window() -> int:
            now, current = time.time_ns() // 1_000_000, self._table.get(window)
            if current and now < current["opened"] + 60_000:
                return int(current["opened"])
            item = {**window._asdict(), "opened": now, "expires_at": now // 1000 + 3600}
            self._table.transact([Put(item, {"opened": current["opened"] if current else None})])
            return now

        opened = retrying(open_window)
        counted = self._table.add(
            Add(Key(window.pk, str(opened)), {"requests": 1}, {"expires_at": opened // 1000 + 3600})
        )
        if counted["requests"] > key.rate_limit_per_minute:
            message = f"This key may make {key.rate_limit_per_minute} requests a minute (rate_limit_per_minute)."
            raise RateLimited(message, retry_after=max(1, math.ceil(opened / 1000 + 60 - time.time())))

    def last_used_at(self, key_id: str) -> str | None:
        latest = self._table.query(f"usage#{key_id}", limit=_SHARDS, descending=True).items
        return iso_or_none(max((shard["last_used_at"] for shard in latest), default=None))

    def of(self, key_ids: Iterable[str]) -> Counts:
        shards, credits = list[Item](), 0
        for key_id in dict.fromkeys(key_ids):
            shards += scan(self._table, f"usage#{key_id}")
            credits += sum(item["credits"] for item in scan(self._table, f"credits#{key_id}"))
        return Counts(shards, credits)

    def overview(self, keys: Sequence[ApiKey], unlisted_ids: Sequence[str]) -> Overview:
        counts = self.of([*(key.id for key in keys), *unlisted_ids])
        stats = counts.stats()
        requests: Counter[str] = Counter()
        for shard in counts.shards:
            requests[shard["pk"].removeprefix("usage#")] += shard["requests"]
        busiest = max(keys, key=lambda key: requests[key.id], default=None)
        return Overview.of(
            stats,
            total_requests_all_time=stats.total_requests,
            total_requests_today=stats.requests_today,
            total_requests_this_week=stats.requests_this_week,
            total_requests_this_month=stats.requests_this_month,
            total_errors=stats.error_count,
            total_credits=stats.credits,
            total_keys=len(keys),
            active_keys=sum(key.is_active for key in keys),
            most_active_key=busiest.name if busiest and requests[busiest.id] else None,
        )
