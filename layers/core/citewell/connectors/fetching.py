"""Requests to a source. Each, after a redirect too, goes to an address that was checked, within limits."""

import asyncio
import ssl
import threading
from collections.abc import Callable, Mapping
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple, Self
from urllib.parse import urljoin

import httpx

from citewell.connectors.source import SourceError
from citewell.errors import InvalidRequest
from citewell.store.release import VERSION
from citewell.work.addresses import Guard, Target
from citewell.work.budget import Budget
from citewell.work.outside_calls import wait_for

AGENT = "Citewell"
MAX_REDIRECTS = 5
_SILENCE = httpx.Timeout(60, connect=5)
_IN_MEMORY_BYTES = 8 * 2**20

Origin = tuple[bool, str, int]


class Limits(NamedTuple):
    size: int
    seconds: float


class Reply(NamedTuple):
    url: str
    status: int
    headers: httpx.Headers
    body: IO[bytes]
    """Empty unless the status is 200."""
    detours: tuple[str, ...] = ()
    """The addresses on the way, this one included, that answered with a temporary redirect."""

    @property
    def media_type(self) -> str:
        return str(self.headers.get("content-type", "")).partition(";")[0].strip().lower()

    @property
    def location(self) -> str | None:
        is_redirect = self.status in (301, 302, 303, 307, 308) and "location" in self.headers
        return str(self.headers["location"]) if is_redirect else None

    def refusal(self) -> SourceError:
        """What a server says is left out, in case it repeats the token."""
        mends = {
            401: " Check the token.",
            403: " Check the token.",
            404: " Check the URL, and the token if it needs one.",
        }
        message = f"The server answered {self.status} {httpx.codes.get_reason_phrase(self.status)}".strip()
        return SourceError(
            f"{message}.{mends.get(self.status, '')}", retryable=self.status in (408, 429) or self.status >= 500
        )

    def close(self) -> None:
        self.body.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Host(NamedTuple):
    client: httpx.AsyncClient
    """One for each origin: a pool goes by address, and would lend a connection to a name that TLS never checked."""
    addresses: list[str]


class Fetcher:
    """`authorization` goes to the origin of `home`, and to no other. Threads may share one."""

    def __init__(self, guard: Guard, budget: Budget, home: str, authorization: str | None) -> None:
        self._guard = guard
        self._budget = budget
        self._home = guard.target(home)[:3]
        self._authorization = {"Authorization": authorization} if authorization else {}
        self._hosts: dict[Origin, _Host] = {}
        self._lock = threading.Lock()

    def request(
        self,
        url: str,
        limits: Limits,
        headers: Callable[[str], Mapping[str, str]] = lambda _: {},
        data: bytes | None = None,
        may_follow: Callable[[str], bool] = lambda _: True,
        wants_body: Callable[[Reply], bool] = lambda _: True,
    ) -> Reply:
        """A POST if there is `data`. A redirect that may not be followed is the reply."""
        detours: tuple[str, ...] = ()
        for _ in range(MAX_REDIRECTS + 1):
            try:
                target = self._guard.target(url)
                exchange = self._exchange(self._host(target), target, url, headers(url), data, limits, wants_body)
                reply = wait_for(exchange, self._budget)
                detours += (url,) if reply.status in (302, 303, 307) else ()
                if reply.location is None or not may_follow(url := urljoin(url, reply.location).partition("#")[0]):
                    return reply._replace(detours=detours)
                reply.close()
            except InvalidRequest as error:
                raise SourceError(f"An address was refused: {error.message.removeprefix('url: ')}") from None
            except ValueError:
                raise SourceError("The server redirects to something that is not a URL.") from None
        raise SourceError(f"The server redirects more than {MAX_REDIRECTS} times.")

    def close(self) -> None:
        for host in self._hosts.values():
            wait_for(host.client.aclose(), Budget())

    def _host(self, target: Target) -> _Host:
        with self._lock:
            if (origin := target[:3]) not in self._hosts:
                addresses = self._guard.addresses(target)
                tls = target.secure and httpx.create_ssl_context()
                self._hosts[origin] = _Host(httpx.AsyncClient(verify=tls, trust_env=False, timeout=_SILENCE), addresses)
            return self._hosts[origin]

    async def _exchange(
        self,
        host: _Host,
        target: Target,
        url: str,
        headers: Mapping[str, str],
        data: bytes | None,
        limits: Limits,
        wants_body: Callable[[Reply], bool],
    ) -> Reply:
        body = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        try:
            async with asyncio.timeout(limits.seconds):
                response = await self._send(host, target, headers, data)
                try:
                    reply = Reply(url, response.status_code, response.headers, body)
                    if reply.status != 200:
                        await _drain(response)
                    elif wants_body(reply):
                        await _read(response, body, limits.size)
                    return reply
                finally:
                    await response.aclose()
        except BaseException as error:
            body.close()
            if isinstance(error, httpx.HTTPError | httpx.InvalidURL | ssl.SSLError | TimeoutError):
                raise _unreachable(target, error, limits) from None
            raise

    async def _send(
        self, host: _Host, target: Target, headers: Mapping[str, str], data: bytes | None
    ) -> httpx.Response:
        scheme = "https" if target.secure else "http"
        named = httpx.URL(scheme=scheme, host=target.host, port=target.port, raw_path=target.path.encode())
        own = {"Host": named.netloc.decode(), "User-Agent": f"{AGENT}/{VERSION}", "Accept-Encoding": "gzip"}
        own |= {**headers, **(self._authorization if target[:3] == self._home else {})}
        # The last is tried twice, because a server may close a connection that was kept open just as it is used again.
        *others, last = [*host.addresses, host.addresses[-1]]

        async def to(address: str) -> httpx.Response:
            request = host.client.build_request(
                "GET" if data is None else "POST",
                named.copy_with(host=address),
                headers=own,
                content=data,
                extensions={"sni_hostname": target.host},
            )
            return await host.client.send(request, stream=True)

        for address in others:
            try:
                response = await to(address)
            except (httpx.NetworkError, httpx.ConnectTimeout, httpx.RemoteProtocolError):
                continue
            host.addresses.sort(key=address.__ne__)
            return response
        return await to(last)


async def _read(response: httpx.Response, body: IO[bytes], most: int) -> None:
    announced = response.headers.get("content-length", "")
    too_large = SourceError(f"The reply has more than {most:,} bytes, which is the limit.", code="source_too_large")
    if announced.isdecimal() and int(announced) > most:
        raise too_large
    # Other codings can unpack one chunk to gigabytes.
    if response.headers.get("content-encoding", "gzip").lower() not in ("gzip", "identity", ""):
        raise SourceError("The reply is compressed in a way that was not asked for.")
    async for chunk in response.aiter_bytes():
        if body.write(chunk) and body.tell() > most:
            raise too_large
    body.seek(0)


async def _drain(response: httpx.Response) -> None:
    """Keeps the connection for the next request, unless the reply is long."""
    async for _ in response.aiter_raw():
        if response.num_bytes_downloaded > 2**16:
            return


def _unreachable(target: Target, error: Exception, limits: Limits) -> SourceError:
    match error:
        case TimeoutError():
            cause = f"the reply took more than {limits.seconds:g} seconds"
        case httpx.TimeoutException():
            cause = "it did not answer"
        case httpx.ConnectError():
            cause = "its certificate was refused" if "CERTIFICATE" in str(error) else "the connection failed"
        case _:
            cause = "the reply broke off, or was not HTTP"
    return SourceError(f"Cannot read from {target.host}: {cause}.", code="source_unreachable", retryable=True)
