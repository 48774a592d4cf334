def count_errors(path):
    with open(path) as log:
        return sum(line.split()[1] == "ERROR" for line in log.readlines())
