# A folder per study.
