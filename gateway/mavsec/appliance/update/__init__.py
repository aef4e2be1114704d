"""Signed updates, with two roots and the firmware's `tryboot`. docs/reference/updates.md has the whole.

    requests   what the page and the command line call       installer  copies a bundle, and restarts on trial
    bundle     whether a file may be installed               trial      keeps the new root, or gives it up
    firmware   config.txt, tryboot.txt and a root's kernel   arrival    what each start makes of the last attempt
    records    what is stored, and what the page is shown    keepsakes  copies of /data for the way back

Until the one byte of config.txt that `firmware.commit` changes, every reset starts the old root.
"""
