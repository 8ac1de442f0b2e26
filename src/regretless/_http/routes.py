"""The routes. The busiest come first, as they are matched in order."""

from typing import Annotated, Any

from fastapi import FastAPI, Path, Query, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse
from starlette.exceptions import HTTPException

from regretless import __version__
from regretless._http import bodies, replies
from regretless._http.metrics import Metrics
from regretless._http.parsing import Route, name_of
from regretless._http.replies import as_json, problem
from regretless._limits import MAX_NAME_LENGTH
from regretless._live.serving import calls, pages
from regretless._live.serving.service import Service

Name = Annotated[
    str, Path(min_length=1, max_length=MAX_NAME_LENGTH, description="Percent-encoded, if need be.")
]
_PAGE_SIZE = 50
_PAGE_HEADERS = {
    "content-security-policy": "frame-ancestors 'none'",  # the page itself forbids all else
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: {"model": replies.Problem, "description": meaning}
    for status, meaning in {
        400: "The body is not JSON.",
        401: "The token is missing or wrong.",
        403: "The Host or Origin header is foreign.",
        404: "There is no such tuner.",
        408: "The body took too long to arrive.",
        409: "The tuner has other settings, the key was used otherwise, or the store is full.",
        413: "The body or the batch is too large.",
        422: "A field cannot be used. Nothing was changed.",
        429: "Too many calls are waiting for this tuner. Retry.",
        503: "The server is overloaded, or cannot use its store. Retry, an ask with its key.",
    }.items()
}


class _Csv(Response):
    media_type = "text/csv"


def application(service: Service, metrics: Metrics, with_token: bool) -> FastAPI:
    app = FastAPI(
        title="regretless",
        version=__version__,
        summary="Ask for a value, tell its outcome, and get a better value next time.",
        docs_url=None,  # these two pages load scripts from another site
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},
        responses=_PROBLEMS,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={HTTPException: _no_route, Exception: _fault},
    )
    app.router.route_class = Route
    _add_calls(app, service, metrics)
    _add_reports(app, service, metrics)
    if with_token:
        described = app.openapi()
        described["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        described["security"] = [{"token": []}]
        described["paths"]["/health"]["get"]["security"] = []
    return app


def _add_calls(app: FastAPI, service: Service, metrics: Metrics) -> None:
    @app.get("/health", response_model=replies.Health)
    async def health() -> object:
        """Whether the store can be read. It needs no token."""
        return {"status": "ok"} if await service.healthy() else problem(503, "the store is down")

    @app.post("/tuners/{name}/ask", response_model=replies.Decisions)
    async def ask(name: Name, body: bodies.Ask = bodies.Ask()) -> object:  # noqa: B008
        """Draw values to try."""
        decisions = await service.call(name, lambda t: calls.ask(t, body.given()), body.rows)
        metrics.rows["decisions"] += len(decisions)
        return {"decisions": decisions}

    @app.post("/tuners/{name}/tell", response_model=replies.Accepted)
    async def tell(name: Name, body: bodies.Tell) -> object:
        """Report outcomes: all, or if one is refused, none. The same again does nothing."""
        rows = body.outcomes
        accepted = await service.call(name, lambda t: calls.report(t, "tell", rows), len(rows))
        metrics.rows["outcomes"] += accepted
        return {"accepted": accepted}

    @app.post("/tuners/{name}/fail", response_model=replies.Accepted)
    async def fail(name: Name, body: bodies.Fail) -> object:
        """Close asks that have no outcome, and learn nothing from them."""
        ids = body.ids
        return {"accepted": await service.call(name, lambda t: calls.fail(t, ids), len(ids))}

    @app.post("/tuners/{name}/correct", response_model=replies.Accepted)
    async def correct(name: Name, body: bodies.Correct) -> object:
        """Replace outcomes that were told, as after a refund."""
        rows = body.outcomes
        accepted = await service.call(name, lambda t: calls.report(t, "correct", rows), len(rows))
        return {"accepted": accepted}

    @app.post("/tuners/{name}/recommend", response_model=replies.Recommendation)
    async def recommend_for(name: Name, body: bodies.Request = bodies.Request()) -> object:  # noqa: B008
        """The best value so far for a request. It changes nothing."""
        best = await service.call(name, lambda t: calls.recommend(t, body.given()), 1)
        return {"recommendation": best}

    @app.get("/tuners/{name}/recommend", response_model=replies.Recommendation)
    async def recommend(name: Name, query: Annotated[bodies.RequestQuery, Query()]) -> object:
        """The best value so far."""
        return await recommend_for(name, bodies.Request(**query.given()))

    @app.put(
        "/tuners/{name}",
        response_model=replies.Description,
        responses={201: {"model": replies.Description, "description": "It was made."}},
    )
    async def create(name: Name, body: bodies.Settings) -> object:
        """Make a tuner. If it exists, its settings must agree, but its deadline may change."""
        settings, new = await service.create(name, calls.settings_of(body.given()))
        return as_json(calls.description(name, settings), 201 if new else 200)

    @app.post("/tuners/{name}/top-up", response_model=replies.Left)
    async def top_up(name: Name, body: bodies.TopUp) -> object:
        """Add to a pricer's stock or a bidder's budget."""
        return {"left": await service.call(name, lambda t: calls.top_up(t, body.given()), 1)}

    @app.post("/tuners/{name}/warm", response_model=replies.Warmed)
    async def warm(name: Name, body: bodies.OldLog) -> object:
        """Learn an old log, oldest row first. The same log again does nothing."""
        return await service.call(name, lambda t: calls.warm(t, body.given()), len(body.xs))

    @app.post("/tuners/{name}/propensities", response_model=replies.Propensities)
    async def propensities(name: Name, body: bodies.Tried) -> object:
        """The probability, or density, with which the next ask would draw each value."""
        found = await service.call(
            name, lambda t: calls.propensities(t, body.given()), len(body.xs)
        )
        return {"propensities": found}


def _add_reports(app: FastAPI, service: Service, metrics: Metrics) -> None:
    @app.get("/tuners/{name}", response_model=replies.Status)
    async def status(name: Name, query: Annotated[bodies.RequestQuery, Query()]) -> object:
        """The recommendation, how sure it is, the counts, the spend and the notices."""
        return await service.aside(name, lambda t: calls.status(t, query.given()).to_dict())

    @app.get("/tuners/{name}/export", response_class=_Csv, responses=_as_json(_PROBLEMS))
    async def export(name: Name) -> object:
        """The asks that have an outcome, as the CSV file that regretless audit reads."""
        return _Csv(await service.aside(name, calls.export), headers=_PAGE_HEADERS)

    @app.post("/tuners/{name}/prune", response_model=replies.Pruned)
    async def prune(name: Name, body: bodies.Prune) -> object:
        """Take old, settled asks out of the store. What they taught stays. Export them first."""
        return await service.aside(name, lambda t: t.prune(**body.given()).to_dict())

    @app.get("/tuners", response_model=replies.Listing)
    async def list_tuners(query: Annotated[bodies.ListQuery, Query()]) -> object:
        """The tuners, in order of name, a page at a time."""
        after = query.after and name_of(query.after, "after")
        return (await service.list(after or None, query.limit, query.figures)).to_dict()

    @app.get("/metrics", response_class=PlainTextResponse, responses=_as_json(_PROBLEMS))
    async def prometheus() -> object:
        """Counts and latencies, in Prometheus's text format."""
        return Response(metrics.text(), media_type="text/plain; version=0.0.4")

    @app.get("/", response_class=HTMLResponse, responses=_as_json(_PROBLEMS))
    async def page(query: Annotated[bodies.PageQuery, Query()]) -> object:
        """A page that lists the tuners, or one tuner's report."""
        if query.tuner is None:
            after = query.after and name_of(query.after, "after")
            html = pages.index(await service.list(after or None, _PAGE_SIZE, True))
        else:
            name = name_of(query.tuner, "tuner")
            html = await service.aside(name, lambda t: pages.report(t, name))
        return HTMLResponse(html, headers=_PAGE_HEADERS)


def _as_json(problems: dict[int | str, dict[str, Any]]) -> dict[int | str, dict[str, Any]]:
    """For a route that replies in another format, of which FastAPI would expect its errors too."""
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {
        status: {"description": each["description"], "content": content}
        for status, each in problems.items()
    }


async def _no_route(request: Request, error: Any) -> Response:
    cause = f"there is no route {request.method} {request.scope['path']:.300}; see /openapi.json"
    allowed = {
        method
        for route in request.app.routes
        if route.path_regex.match(request.scope["path"])
        for method in route.methods
    }
    headers = {"allow": ", ".join(sorted(allowed))} if allowed else None
    return problem(error.status_code, cause, headers=headers)


async def _fault(request: Request, error: Exception) -> Response:
    return problem(500, "this is a fault in regretless; the server's log has the details")
