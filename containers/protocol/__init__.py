"""The requests that the host can send to a guest, and the answers that it gets.

Both ends import this package, so it uses only the standard library and runs on Python 3.9. Each
module holds the requests about one subject. `request.py` explains how to add one.
"""
