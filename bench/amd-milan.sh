#!/bin/bash
# run: --icount --cpus 1 --machine milan
exec amd-switch milan 1.05
