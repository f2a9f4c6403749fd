#!/usr/bin/env bash
# Stands in for `tilecast-run - -o LOG` on a GPU that takes 2 us for anything.
tilecast-run --list - | sed 's/^{/{"status":"ok","device":"Fake","time_us":2,/' >"$3"
