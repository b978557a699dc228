"""The Prefect flows. Read these first: each one spells out the stages of a command.

    check.py      judge one candidate: freeze the baseline, run the gates in order, report
    batch.py      generate many candidates, judge them side by side, repair them and rank them
    backtest.py   judge the last merged commits, each against its parent
    calibrate.py  judge patches of known quality, and score the gates
    evaluate.py   compare two versions of a prompt
    land.py       turn a judged change into a pull request
    deploy/       run batches and calibrations on a schedule, on a work pool

The commands start a flow through launch.py, which finds or starts a server (server/). The work
of each stage is a plain function in `patchgate.tasks`, and support/ turns it into a Prefect task.

A blocked patch is a completed flow run. Only a fault makes a flow run fail.
"""
