#!/bin/bash
# run: --icount --cpus 1 --machine vermeer
exec amd-switch vermeer 1.01
