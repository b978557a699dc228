import subprocess


def ask(request):
    done = subprocess.run(["build/tariff"], input=f"{request}\n", capture_output=True, text=True)
    return done.stdout.removesuffix("\n")
