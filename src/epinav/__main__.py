from epinav.cli import main

raise SystemExit(main())
