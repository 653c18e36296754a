# What builds opsweep on any x86-64 Linux with glibc 2.28 or later, without root. `make setup` adds
# the libraries that conda-forge lacks, and `make wheel` builds in a copy. See docs/installing.md.
name: opsweep
channels:
  - conda-forge
  - nodefaults
variables:
  OPSWEEP_CONDA: "1"
dependencies:
  - ccache
  - cmake>=3.25
  - curl
  - gxx_linux-64=12
  - make
  - ninja
  - pip
  - python=3.11
  - sysroot_linux-64=2.28
  - verilator=5.032

  - cli11=2
  - eigen=3.4
  - flatbuffers
  - mpfr=4
  - nlohmann_json=3
  - tomlplusplus=3
  - xxhash
  - zlib
  # Later versions are another library, which would bring OpenSSL into the wheel.
  - minizip=1.2
  # The wheel carries these, so they must be builds that ask no more of libstdc++ than RHEL 8 has.
  - fmt=9.1
  - libprotobuf=3.21.10
  - pugixml=1.15
  - yaml-cpp-static=0.8
