"""Runs small applications under the observer, with the real frameworks.

The observer cannot be removed from a process, so they all run in one child. It gets the observer
as a witness's script does.
"""

import json
import subprocess
import sys

import pytest

from patchgate.tasks.gates.differential.scripts.carrying import carry

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("observer")]

FILES = {
    "depot/__init__.py": "",
    "depot/__main__.py": "import sys; print('parcels:', *sys.argv[1:]); sys.exit(3)",
    "depot/models.py": """
from django.db import models

class Parcel(models.Model):
    grams = models.IntegerField()
    seen = models.DateTimeField(auto_now=True)
""",
    "depot/management/commands/weigh.py": """
from django.core.management import BaseCommand

class Command(BaseCommand):
    def add_arguments(self, parser):
        parser.add_argument("--tare", type=int, default=0)

    def handle(self, tare, **options):
        self.stdout.write(f"{10 - tare} g")
""",
    "depot/urls.py": """
from django.core.mail import send_mail
from django.http import HttpResponse, JsonResponse
from django.template import Engine, RequestContext
from django.urls import path
from depot.models import Parcel

def parcels(request):
    if request.method == "POST":
        Parcel.objects.create(grams=request.POST["grams"])
        send_mail("Arrived", "A parcel", "a@example.com", ["b@example.com"])
    return JsonResponse({"unit": request.GET.get("unit"), "for": request.headers.get("X-Desk")})

def form(request):
    return HttpResponse(Engine().from_string("{% csrf_token %}").render(RequestContext(request)))

urlpatterns = [path("parcels/", parcels), path("form/", form), path("bug/", lambda r: {}["x"])]
""",
    "depot/flask_app.py": """
import datetime, os, uuid
import flask, sqlalchemy

app = flask.Flask(__name__)
engine = sqlalchemy.create_engine("sqlite://")

@app.post("/bins")
def add_bin():
    with engine.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE bins (id INTEGER, name TEXT)")
        connection.exec_driver_sql("INSERT INTO bins VALUES (1, ?)", (flask.request.json["name"],))
    until = datetime.datetime.now(datetime.UTC) + datetime.timedelta(hours=1)
    made = {"key": uuid.uuid4(), "until": until, "built": datetime.date(2001, 2, 3).isoformat()}
    return {**made, "size": flask.request.args.get("size", os.getenv("BIN_SIZE"))}, 201

@app.get("/endless")
def endless():
    return (f"{number} " for number in range(10**12))
""",
    "depot/api.py": """
import fastapi

app = fastapi.FastAPI()

@app.get("/shelves/{number}")
def shelf(number: int, depth: int = 2, x_desk: str = fastapi.Header("")):
    return {"slots": number * depth}
""",
    "depot/tools.py": """
import pathlib, sqlite3
import click, typer

@click.command()
@click.option("--copies", default=1)
@click.option("--loud", is_flag=True)
def label(copies, loud):
    click.echo("fragile" * copies)

stamps = typer.Typer()

@stamps.command()
def stamp(cents: int):
    raise typer.Exit(cents)

def keep():
    connection = sqlite3.connect("log.db")
    connection.execute("CREATE TABLE log (line)")
    connection.execute("INSERT INTO log VALUES (?)", [pathlib.Path("line.txt").read_text()])
    connection.commit()
    connection.execute("INSERT INTO log VALUES ('never committed')")
""",
    "line.txt": "kept",
}
SCENARIOS = """
import asyncio, io, json, subprocess, sys
import flask.testing  # This framework is there before the observer, and the others come after it.

boundary, seen = Boundary(["depot"]), {}

def scenario(run):
    boundary.start()
    run()
    boundary.note_databases()
    seen[run.__name__] = {"exchanges": boundary.take(), "hints": boundary.hints}

@scenario
def flask_app():
    from depot.flask_app import app
    assert app.test_client().post("/bins?x=1", json={"name": "A1"}).json["built"]
    assert next(app.test_client().get("/endless").response) == b"0 "

@scenario
def fastapi_app():
    import httpx
    from fastapi.testclient import TestClient
    from depot.api import app
    TestClient(app).get("/shelves/4")
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://test")
    asyncio.run(client.get("/shelves/top"))
    elsewhere = httpx.MockTransport(lambda request: httpx.Response(200))
    httpx.Client(transport=elsewhere).get("http://test/other")

@scenario
def tools():
    import click.testing, typer.testing
    from depot.tools import keep, label, stamps
    click.testing.CliRunner().invoke(label, "--copies 2")
    typer.testing.CliRunner().invoke(stamps, args=["7"])
    subprocess.run([sys.executable, "-m", "depot", "a b"], capture_output=True)
    subprocess.run(["true"])
    keep()

@scenario
def django_app():
    import django, django.test
    from django.core.management import call_command
    django.conf.settings.configure(
        INSTALLED_APPS=["depot"], ROOT_URLCONF="depot.urls", SECRET_KEY="k", TIME_ZONE="UTC",
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    )
    django.setup()
    django.test.utils.setup_test_environment()
    call_command("migrate", run_syncdb=True, verbosity=0)
    client = django.test.Client(raise_request_exception=False)
    client.post("/parcels/", {"grams": 40})
    client.get("/form/")
    client.get("/bug/")
    asyncio.run(django.test.AsyncClient().get("/parcels/", {"unit": "kg"}))
    call_command("weigh", tare=3, stdout=io.StringIO())

print(json.dumps(seen))
"""


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("observer")
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (folder / "run.py").write_text(carry("boundary/observer") + "\n" + SCENARIOS)
    run = subprocess.run([sys.executable, "run.py"], cwd=folder, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def outcomes(scenario):
    return {exchange["label"]: exchange["outcome"] for exchange in scenario["exchanges"]}


def test_a_flask_response_is_masked_only_where_it_varies(seen):
    assert outcomes(seen["flask_app"])['POST /bins?x=1 {"name": "A1"}'] == {
        "status": 201,
        "json": {"key": "<uuid1>", "until": "<now+60min>", "built": "2001-02-03", "size": None},
        "headers": {"content-type": "application/json"},
    }


def test_an_endless_response_is_read_only_as_far_as_the_test_reads_it(seen):
    assert outcomes(seen["flask_app"])["GET /endless"]["text"] == ["0"]


def test_asgi_requests_count_and_calls_to_other_services_do_not(seen):
    found = outcomes(seen["fastapi_app"])
    assert {label: one["status"] for label, one in found.items()} == {
        "GET /shelves/4": 200,
        "GET /shelves/top": 422,
    }
    assert found["GET /shelves/4"]["json"] == {"slots": 8}


def test_django_requests(seen):
    found = outcomes(seen["django_app"])
    assert found["POST /parcels/ grams=40"]["status"] == 200
    assert found["GET /form/"]["text"] == [
        '<input type="hidden" name="csrfmiddlewaretoken" value="<token>">'
    ]
    assert found["GET /bug/"] == {"raises": "KeyError"}
    assert found["GET /parcels/?unit=kg"]["json"] == {"unit": "kg", "for": None}
    assert found["sent mail"]["rows"][0]["to"] == ["b@example.com"]


def test_rows_are_read_through_django_sqlalchemy_and_sqlite(seen):
    assert outcomes(seen["django_app"])["table depot_parcel"]["rows"] == [
        {"id": 1, "grams": 40, "seen": "<now>+00:00"}
    ]
    assert outcomes(seen["flask_app"])["table bins"]["rows"] == [{"id": 1, "name": "A1"}]
    assert outcomes(seen["tools"])["table log"]["rows"] == [{"line": "kept"}]


def test_command_lines(seen):
    found = outcomes(seen["tools"])
    del found["table log"]
    assert found == {
        "$ label --copies 2": {"exit": 0, "stdout": ["fragilefragile", ""]},
        "$ depot 7": {"exit": 7, "stdout": [""]},
        "$ python -m depot 'a b'": {"exit": 3, "stdout": ["parcels: a b", ""]},
    }
    assert outcomes(seen["django_app"])["$ manage.py weigh --tare 3"]["stdout"] == ["7 g", ""]


@pytest.mark.parametrize(
    ("scenario", "kind", "names"),
    [
        ("flask_app", "query", ["size"]),
        ("flask_app", "environment", ["BIN_SIZE"]),
        ("fastapi_app", "query", ["depth"]),
        ("fastapi_app", "header", ["x-desk"]),
        ("django_app", "form", ["grams", "unit"]),
        ("django_app", "header", ["X-Desk"]),
        ("tools", "option", ["--copies", "--loud"]),
        ("tools", "file", ["line.txt"]),
    ],
)
def test_hints_name_what_the_code_asked_for(seen, scenario, kind, names):
    assert seen[scenario]["hints"][kind] == names
