from em_inspect.cli import main

main()
