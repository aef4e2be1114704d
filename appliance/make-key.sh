#!/bin/sh
# Makes a key that signs updates, and its certificate, in FOLDER.
set -eu
folder=$1

if [ -e "$folder/key.pem" ]; then
    echo "$folder already holds a key. Devices that were built with it take no other, so it is left as it is." >&2
    exit 1
fi
umask 077
mkdir -p "$folder"
said=$(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 36500 \
    -subj "/O=mavsec/CN=updates $(openssl rand -hex 4)" -keyout "$folder/key.pem" -out "$folder/cert.pem" 2>&1) ||
    { echo "$said" >&2; exit 1; }
echo "The signing key is in $folder. Back it up: without it, your devices can only be flashed again."
