/** Sets of numbers that can be joined. The root of each is its least member. */
export class UnionFind {
  private readonly parents = new Map<number, number>();

  rootOf(member: number): number {
    let root = member;
    for (let parent = this.parents.get(root); parent !== undefined; parent = this.parents.get(root)) root = parent;
    if (root !== member) this.parents.set(member, root);
    return root;
  }

  join(a: number, b: number) {
    const [one, other] = [this.rootOf(a), this.rootOf(b)];
    if (one !== other) this.parents.set(Math.max(one, other), Math.min(one, other));
  }
}
