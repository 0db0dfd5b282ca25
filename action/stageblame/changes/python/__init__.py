"""What a Python function depends on, read from its source without running it.

`reach` is the way in. For one target it repeats two searches until neither finds more:

    walk     follows names from the target to every statement that it can reach
    lookups  finds the files and modules that those statements name in strings, using `patterns`

Code can also matter without being named, by what it does at import. The walk learns that from:

    rehearsal  plays the imports through, on the stand-ins of `objects`, by the rules in `calls`
    libraries  says what to assume of code outside the repository
    effects    holds the result: which statement changed what

All of them stand on:

    targets  finds where `module:name` is defined
    finder   finds the files that an import names
    modules  cuts a file into statements; `syntax` and `uses` say what each binds and refers to
"""
