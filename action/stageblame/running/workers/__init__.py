"""The processes in which users' code runs. This package is our side; `program` is theirs.

A request goes down these modules, and `replies` turns what comes back into an outcome:

    pool        the way in: `Workers` keeps a crew for each function and revision
    crew        shares one worker among the cases, and gives a case its own when that goes wrong
    worker      our end of the socket to one process, which runs `program`
    processes   starts and kills them; `reaper` finishes the job if we are killed first

Beside that path:

    commands     takes the place of crew and worker for a stage that is a program
    steps        answers the stage calls that an orchestrator makes in mid-case
    environment  gives a process its interpreter, folder and variables
    opened       decides which of the files that a worker opened count for its function
    loading      imports both sides of a change, to find what no longer loads
"""
