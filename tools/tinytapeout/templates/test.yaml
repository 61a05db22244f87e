name: test
on: [push, workflow_dispatch]
jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: sudo apt-get update && sudo apt-get install -y iverilog
      - run: pip install -r test/requirements.txt
      - run: make -C test
      - name: Require a cocotb test that passed
        run: grep -q "<testcase" test/results.xml && ! grep -q "<failure" test/results.xml
