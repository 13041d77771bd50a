from em_training.cli import main

main()
