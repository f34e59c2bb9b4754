#!/usr/bin/env bash
# Build Orfeo ToolBox's Python module, otbApplication, for Debian 12's python3. Debian does not ship it.
#
# Usage: tools/build_otb_bindings.sh DIR     (a folder outside the project; root if packages are missing)
# Then:  make test-system OTB_PYTHON=DIR
set -euo pipefail

if [ $# -ne 1 ] || [[ $1 == -* ]]; then
    echo "Usage: $0 DIR" >&2
    exit 2
fi
mkdir -p "$1"
target=$(cd "$1" && pwd)
python=/usr/bin/python3

packages=(g++ swig xz-utils python3-dev python3-numpy
    libotb-apps libotb-dev libinsighttoolkit4-dev libgdal-dev libboost-dev)
installed=$(dpkg-query -W -f '${db:Status-Status}\n' "${packages[@]}" 2>/dev/null | grep -cx installed || true)
if [ "$installed" -lt "${#packages[@]}" ]; then
    apt-get -qq update
    DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends --no-upgrade "${packages[@]}"
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Private source lists, derived from the configured mirrors, leave apt's own settings as they are.
mkdir -p lists/partial
# shellcheck disable=SC2016  # apt expands these fields.
apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) main' \
    'Created-By: Packages' 'Component: main' "Release: $(. /etc/os-release && echo "$VERSION_CODENAME")" |
    sort -u >sources.list
apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o APT::Sandbox::User=root
    -o Acquire::GzipIndexes=false)
"${apt[@]}" update
"${apt[@]}" source --download-only otb

# Unpacking only the wrapper is much quicker, and Debian's patches leave its code alone.
tar -xf otb_*.orig.tar.xz --no-anchored --transform "s,.*SWIG/src,.," Wrappers/SWIG/src
echo '#define OTBSWIGWrapper_EXPORT' >OTBSWIGWrapperExport.h

otb=$(echo /usr/include/OTB-*)
itk=$(echo /usr/include/ITK-4.*)
includes=(-I. -Ipython "-I$otb" "-I$itk" -I/usr/include/gdal
    "-I$($python -I -c 'import sysconfig; print(sysconfig.get_path("include"))')"
    "-I$($python -I -c 'import numpy; print(numpy.get_include())')")
swig -c++ -python -flatstaticmethod -DOTB_SWIGNUMPY=1 "${includes[@]}" -o wrapper.cxx otbApplication.i
g++ -std=c++14 -w -fPIC -shared "${includes[@]}" wrapper.cxx python/*.cxx -o _otbApplication.so \
    -lOTB{ApplicationEngine,Common,ImageBase,Metadata}-"${otb##*-}" -l{ITKCommon,itksys}-"${itk##*-}"

applications=$(dirname "$(dpkg -L libotb-apps | grep 'otbapp_LargeScaleMeanShift\.so$')")
PYTHONPATH=$work OTB_APPLICATION_PATH=$applications $python -c \
    'import otbApplication as otb; assert otb.Registry.CreateApplication("LargeScaleMeanShift")'

# The Python file goes last, so that its presence means a finished build.
ln -sfn "$applications" "$target/applications"
cp _otbApplication.so otbApplication.py "$target/"
echo "Built. Set PYTHONPATH=$target and OTB_APPLICATION_PATH=$target/applications to use it."
