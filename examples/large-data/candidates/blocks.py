def count_errors(path):
    count = 0
    with open(path, "rb") as log:
        while block := log.read(2**20) + log.readline():
            count += block.count(b" ERROR ")
    return count
