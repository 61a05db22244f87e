from modpla.tools.cli import main

main()
