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
