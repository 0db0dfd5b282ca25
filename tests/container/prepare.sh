#!/usr/bin/env bash
# Get ready to build the image. A Docker engine needs nothing. Without one, buildah builds it, on
# Debian with its own Python in place of the base image, so that no registry is needed.
set -euo pipefail
docker info >/dev/null 2>&1 && exit

if ! command -v buildah >/dev/null || ! command -v debootstrap >/dev/null; then
  apt-get update
  apt-get install --yes --no-install-recommends buildah debootstrap
fi
base=localhost/stageblame-base
buildah inspect --type image $base >/dev/null 2>&1 && exit

rootfs=$(mktemp -d)
trap 'rm -rf --one-file-system "$rootfs"' EXIT
chmod 755 "$rootfs"
# shellcheck disable=SC2016
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Release: bookworm' 'Origin: Debian' | sed -n 1p)
debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates bookworm "$rootfs" ${mirror:+"$mirror"}
rm "$rootfs"/var/cache/apt/archives/*.deb

container=$(buildah from scratch)
buildah add --quiet "$container" "$rootfs" /
buildah config --env PATH=/usr/local/bin:/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin "$container"
buildah run "$container" -- python3 -m venv /usr/local
buildah commit --quiet --rm "$container" $base
