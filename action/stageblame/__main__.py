from stageblame.cli import main

main(prog_name="stageblame")
