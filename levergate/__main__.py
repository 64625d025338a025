from levergate.cli import main

raise SystemExit(main())
