site_name: mavsec
site_dir: build/manual
use_directory_urls: false  # so that the site opens from a folder, with no server
hooks: [tools/manual.py]
theme: {name: readthedocs, highlightjs: false}
validation: {omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn}

nav:
  - index.md
  - Guide:
      - guide/first-link.md
      - guide/board.md
      - guide/before-each-flight.md
      - reference/troubleshooting.md
      - reference/keys.md
      - guide/lte.md
      - guide/rtk.md
      - guide/logs.md
      - reference/updates.md
      - guide/first-hardware-day.md
      - guide/glossary.md
  - Reference:
      - reference/comparison.md
      - reference/figures.md
      - reference/threat-model.md
      - reference/commands.md
      - reference/running.md
      - reference/configuration.md
      - reference/settings.md
      - reference/import-router.md
      - reference/radios.md
      - reference/autopilots.md
      - reference/ground-stations.md
      - reference/laptop.md
      - reference/appliance.md
      - reference/web.md
      - reference/web-api.md
      - reference/routes.md
      - reference/control.md
      - reference/management.md
      - reference/sealing.md
      - reference/routing.md
      - reference/demo.md
      - reference/rf-bench.md
      - reference/coprocessor.md
      - reference/fpga.md
  - Internals:
      - internals/architecture.md
      - internals/testing.md
      - internals/air-time.md
      - internals/protocol.md
      - internals/codec.md
      - internals/cryptography.md
      - internals/key-formats.md
      - internals/simulator.md
      - internals/image.md
      - internals/board.md
      - internals/papers.md
