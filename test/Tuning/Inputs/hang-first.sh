#!/bin/sh
# tilecast-run, with the mock driver's kernel that hangs in the place of the first trial's.
sed 's/"kernel":"trial0_kernel"/"kernel":"hang"/' | tilecast-run "$@"
