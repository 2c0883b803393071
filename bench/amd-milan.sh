#!/bin/bash
# run: --icount --cpus 1 --machine milan
echo "Each row names the events of task A, of task B, and of the whole CPU."
exec amd-switch milan 1.06
