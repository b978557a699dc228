"""What every layer shares. Nothing here runs a project's code.

    models/       reports, evidence and other records that are stored or shown
    settings/     a team's settings
    decisions/    what people have accepted or quarantined
    patch/        trees of files, and reading and writing patch files
    repository/   the base and the candidate, read from the user's git repository
    project/      what a project's files say about it: layout, oracles, CI
    store/        the local or S3 store
    user_files/   reading files that people typed, and writing files for them

Each file beside those folders is one small tool: errors and faults, hiding credentials
(credentials, redaction), showing untrusted text, running git, digests, the cache folder, interrupts
and the version.
"""
