"""The commonest tested changes to a Django site pass."""

import pytest

SITE = {
    "requirements.txt": "django",
    "manage.py": """
        import os
        import sys

        from django.core.management import execute_from_command_line

        if __name__ == "__main__":
            os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")
            execute_from_command_line(sys.argv)
    """,
    "settings.py": """
        SECRET_KEY = "for tests"
        INSTALLED_APPS = ["blog"]
        ROOT_URLCONF = "blog.views"
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
    """,
    "blog/__init__.py": "",
    "blog/models.py": """
        from django.db import models

        class Post(models.Model):
            title = models.CharField(max_length=50)

            def __str__(self):
                return self.title
    """,
    "blog/views.py": """
        from django.http import JsonResponse
        from django.shortcuts import get_object_or_404
        from django.urls import path

        from blog.models import Post

        def index(request):
            return JsonResponse({"posts": list(Post.objects.values())})

        def detail(request, pk):
            return JsonResponse({"title": Post.objects.get(pk=pk).title})

        urlpatterns = [path("", index), path("<int:pk>/", detail)]
    """,
    "blog/tests.py": """
        from django.test import TestCase

        from blog.models import Post

        class Pages(TestCase):
            def test_pages(self):
                post = Post.objects.create(title="a")
                self.assertEqual(self.client.get("/").json()["posts"][0]["title"], "a")
                self.assertEqual(self.client.get(f"/{post.pk}/").json()["title"], "a")
    """,
}
NEW_TESTS = """def test_draft(self):
        self.assertFalse(Post.objects.create(title="a").draft)

    def test_missing(self):
        self.assertEqual(self.client.get("/99/").status_code, 404)

    def test_pages"""


@pytest.mark.long
def test_a_new_column_and_a_404_in_place_of_a_crash_are_intended(judge):
    edits = {
        "blog/models.py": [("=50)", "=50)\n    draft = models.BooleanField(default=False)")],
        "blog/views.py": [("Post.objects.get(pk=pk)", "get_object_or_404(Post, pk=pk)")],
        "blog/tests.py": [("def test_pages", NEW_TESTS)],
    }

    judged = judge(SITE, edits, budget=600)

    assert (judged.gate.status, judged.report.blockers) == ("pass", [])
    assert any(finding.intent == "declared" for finding in judged.gate.findings)


OWNED = {
    **SITE,
    "blog/models.py": """
        from django.db import models

        class Author(models.Model):
            name = models.CharField(max_length=50, unique=True)

        class Post(models.Model):
            author = models.ForeignKey(Author, models.CASCADE)
    """,
    "blog/views.py": """
        from django.http import JsonResponse
        from django.shortcuts import get_object_or_404
        from django.urls import path
        from django.views.decorators.http import require_POST

        from blog.models import Author, Post

        def count(request, pk):
            first = Author.objects.first()
            return JsonResponse({"posts": Post.objects.filter(author=first).count()})

        def name(request, pk):
            return JsonResponse({request.method: get_object_or_404(Author, pk=pk).name})

        @require_POST
        def greet(request, pk):
            return JsonResponse({"hello": pk})

        def page(request, pk):
            return JsonResponse({"size": min(int(request.GET.get("size", 1)), 50)})

        urlpatterns = [path(f"<int:pk>/{v.__name__}", v) for v in (count, name, greet, page)]
    """,
    "blog/tests.py": """
        from django.test import TestCase

        from blog.models import Author, Post

        class Pages(TestCase):
            def setUp(self):
                self.ada = Author.objects.create(name="ada")

            def test_count(self):
                Post.objects.create(author=self.ada)
                self.assertEqual(self.client.get(f"/{self.ada.pk}/count").json()["posts"], 1)

            def test_name(self):
                self.assertEqual(self.client.get(f"/{self.ada.pk}/name").json()["GET"], "ada")

            def test_greet(self):
                self.assertEqual(self.client.post(f"/{self.ada.pk}/greet").status_code, 200)

            def test_page(self):
                self.assertEqual(self.client.get(f"/{self.ada.pk}/page").json()["size"], 1)
    """,
}


@pytest.mark.long
def test_other_owners_missing_rows_methods_and_queries_are_tried_at_a_computed_address(judge):
    edits = [
        (".filter(author=first)", ""),
        ("get_object_or_404(Author, pk=pk)", "Author.objects.get(pk=pk)"),
        ("@require_POST\n", ""),
        ("50)})", "20)})"),
    ]

    judged = judge(OWNED, {"blog/views.py": edits}, budget=4000)

    shown = " ".join(one.message for one in judged.gate.findings if one.blocking)
    assert "author=another(self.ada)" in shown
    assert "GET /999999/name: was 404, now raises DoesNotExist" in shown
    assert "GET /1/greet: was 405, now 200" in shown
    assert "GET /1/page?size=" in shown
