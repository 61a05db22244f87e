name: gds
on: [push, workflow_dispatch]
jobs:
  gds:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: TinyTapeout/tt-gds-action/custom_gds@{{ shuttle }}
        with:
          pdk: {{ process }}
          top_module: {{ module }}
          gds_path: gds/{{ module }}.gds
          lef_path: lef/{{ module }}.lef
          verilog_path: gds/{{ module }}.v
  precheck:
    needs: gds
    runs-on: ubuntu-24.04
    steps:
      - uses: TinyTapeout/tt-gds-action/precheck@{{ shuttle }}
  viewer:
    needs: gds
    runs-on: ubuntu-24.04
    permissions:
      id-token: write
      pages: write
    steps:
      - uses: TinyTapeout/tt-gds-action/viewer@{{ shuttle }}
