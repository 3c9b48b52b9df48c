#!/usr/bin/env bash
# Trains the included cascade: scripts/train_cascade.sh DATA
# It needs the extra `train`. On one H200 five of the networks take 13 minutes in all; they vary a
# little from run to run, because a GPU does not add in a fixed order. The small batches of the
# deblurring network suit one processor core, where it takes an hour and a half.
set -euo pipefail
data=$1 model=$(mktemp -d)/cascade.npz

train() {
    sparsestudio train "$1" -o "$model" --overwrite \
        --learning-rate 0.012 --crops 32 --crop-size 96 "${@:2}"
}
train cascade "$data/train-colour" --start random --network colour --iterations 9537
train cascade "$data/train-colour" --start "$model" --network upscale --iterations 11593
train cascade "$data/train-colour" --start "$model" --network inpaint --iterations 10300
train cascade "$data/train-colour" --start "$model" --network deblur --iterations 13000 \
    --learning-rate 0.008 --crops 4 --crop-size 64
train depth-cascade "$data/middlebury/train" --start "$model" --iterations 8335
train cascade "$data/train-colour" "$data/train400" --start "$model" --network grey --iterations 11596
mv "$model" "$(dirname "$0")/../resources/models/cascade.npz"
