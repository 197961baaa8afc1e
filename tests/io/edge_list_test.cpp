#include "core/graph_summary.hpp"
#include "core/random.hpp"
#include "fovea/io/csv.hpp"
#include "io/sample_file.hpp"

namespace fovea::samples {
namespace {

using testing::HasSubstr;

TEST(EdgeList, NamesAreText) {
  expect_graphs({
      {"# languages\nC# F#\nF# ML\nC C#\n", "C#-F# C-C# F#-ML"},
      {"9007199254740993 9007199254740992\n9007199254740992 5\n",
       "5-9007199254740992 9007199254740992-9007199254740993"},
      {"007 7\n7 8\n", "007-7 7-8"},
      {"a a -2\nb\na c +.5\nc d 1e-3", "a-a:-2 a-c:0.5 b c-d:0.001"},
      {"source,target\n\"a,\"\"b\",\"two\nlines\"\nZoë,New York\n",
       "New York-Zoë a,\"b-two\nlines"},
      {"\"a b\"\t \"c\"  2\nd e 3\n", "a b-c:2 d-e:3"},
      {"source,target\n'=A1,'x\n", "'x-=A1"},
      {"sp|P1|X sp|P2|Y\n", "sp|P1|X-sp|P2|Y"},
      {"node1 node2\nnode2 node3\n", "node1-node2 node2-node3"},
      {"a b\n1 2\na 1\n", "1-2 1-a a-b"},
      {"hub 1\n1 2\n2 3\n", "1-2 1-hub 2-3"},
      {"source,target\na,m\ns,v\ntotal,sum\n", "a-m s-v sum-total"},
      {"source,target\n[name],[name]\nx,y\n", "x-y"},
      {"source,target\n\"(0, 0)\",\"(0, 1)\"\n\"(1, 0)\",\"(1, 1)\"\n",
       "(0, 0)-(0, 1) (1, 0)-(1, 1)"},
      {"source,target\nO'Neil,É b \n", "O'Neil-É b"},
      {"source,target,weight\n\"1,2\",x,0.5\nx,y,1.125\n", "1,2-x:0.5 x-y:1.125"},
  });
}

TEST(EdgeList, ReadsTheSameHoweverItWasSaved) {
  std::vector<Case> cases;
  for (const char* text : {
           "1 2 0.5\n2 3 4\n",
           "\uFEFF1\t2\t0.5\r\n2\t3\t4\r\n",
           "1 2 0.5\r2 3 4",
           "  1   2\t0.5  \n\n\n2 3 4 \n\n",
           "1 2\t0.5\n2 3\t4\n",
           "1 2 0,5\n2 3 4\n",
           "1;2;0,5\n2;3;4\n",
           "1, 2, 0.5\n2, 3, 4\n",
           "1|2|0.5\n2|3|4\n",
           "sep=;\nSource;Target;Weight\n1;2;0,5\n;;\n2;3;4\n",
           "My network, 2024\n\nSOURCE , TARGET , WEIGHT\n1, 2, 0.5\n2, 3, 4\n",
           "My network,,\n,,\nu,v,w\n1,2,\"0,5\"\n2,3,4,\n",
           "Two words\n1 2 0.5\n2 3 4\n",
           "\"V1\" \"V2\" \"V3\"\n\"1\" 1 2 0.5\n\"2\" 2 3 4\n",
           "from,to,weight\n1,2,0.5\nfrom,to,weight\n2,3,4\n",
           "u,v,w\n1,2,0.5\nu,v,w\n2,3,4\n",
           ",0,1,2\n0,1,2,0.5\n,0,1,2\n0,2,3,4\n",
           "\uFEFFNet\nfrom,to,weight\n1,2,0.5\n\uFEFFNet\nfrom,to,weight\n2,3,4\n",
           "\uFEFF1 2 0.5\n\uFEFF2 3 4\n",
           "1\u00A0,2,0.5\n2,\u00A03,4\u00A0\n",
           "from,to,weight\nid,id,kg\n1,2,0.5\n2,3,4\n",
           "i,j,time,weight\n[id],[id],[s],[kg]\n1,2,7,0.5\n2,3,8,4\n",
           "from,to,weight\n,,[kg]\n1,2,0.5\n2,3,4\n",
           "```csv\n1,2,0.5\n2,3,4\n```\n",
           "Here it is:\n\n```\nfrom,to,weight\n1,2,0.5\n2,3,4\n```\nHope that helps.\n",
           "| from | to | weight |\n|:--|---|--:|\n| 1 | 2 | 0,5 |\n| 2 | 3 | 4 |\n",
           " from | to | weight\n------+----+-------\n 1 | 2 | 0.5\n 2 | 3 | 4\n(2 rows)\n",
           "from to weight\n---- -- ------\n1 2 0.5\n2 3 4\n",
           "from,to,weight\n1,2,0.5\n2,3,4\nTotal,,4.5\n",
           "1 2 0.5\n2 3 4\nTotal: 2 4.5\n",
           "A list of my edges\n1 2 0.5\n2 3 4\n",
           ",source,target,weight\n0,1,2,0.5\n1,2,3,4\n",
           ",0,1,2\n0,1,2,0.5\n1,2,3,4\n",
           "\"from\" \"to\" \"weight\"\n\"1\" 1 2 0.5\n\"2\" 2 3 4\n",
           "Source,Target,Type,Id,Label,Weight\n1,2,Undirected,0,,0.5\n2,3,Undirected,1,,4\n",
           "weight,target,source\n0.5,2,1\n4,3,2\n",
           "1 2 {'weight': 0.5}\n2 3 {'colour': 'red', 'weight': np.float64(4.0)}\n",
           "1,2,{'weight': 0.5}\n2,3,{'a': 1, 'weight': 4}\n",
           "1 2 0.5 1300000000\n2 3 4 1300000001\n",
           "% sym posweighted\n% 2 3 3\n1 2  0.5\t17\n2 3  4\t18\n",
       }) {
    cases.push_back({text, "1-2:0.5 2-3:4"});
  }
  expect_graphs(cases);
}

TEST(EdgeList, SettlesDirection) {
  expect_graphs({
      {"a b 2\nb a 2\nb c 3\n", "a-b:2 b-c:3"},
      {"a b 2\nb a 5\nb c 3\n", "a>b:2 b>a:5 b>c:3"},
      {"From Node ID,To Node Id,Edge Weight\n2,1,3\n", "2>1:3"},
      {"Source,Target,Type\nb,a,Directed\n", "b>a"},
      {"# Directed graph\n# Nodes: 3 Edges: 2\n2\t1\n2\t3\n", "2>1 2>3"},
      {"# Directed graph\n# Nodes: 2 Edges: 2\n1\t2\n2\t1\n", "1-2"},
      {"% asym unweighted\n1 2\n2 1\n", "1>2 2>1"},
      {"% bip unweighted\n1 1\n", "left:1-right:1"},
      {"% bip unweighted\n999999999 x\n0 999999999\n",
       "left:0-right:999999999 left:999999999-right:x"},
  });
  expect_graphs({{"a b 2\nb a 5\nb c 3\n", "a-b:7 b-c:3"}}, {.directed = false});
  expect_graphs({{"b a\n", "b>a"}, {"% sym unweighted\n1 2\n", "1>2 2>1"}}, {.directed = true});
}

TEST(EdgeList, KeepsTypes) {
  expect_graphs({
      {"source,target,layer\na,b,chem\nb,c,gap\nb,a,gap\n", "a-b/chem/gap b-c/gap"},
      {"from,to,type,weight\na,b,1,2\na,b,2,3\na,b,2,4\nb,b,,1\n", "a-b:9/1/2 b-b/"},
      {"source,target,type\na,b,only\nb,c,only\n", "a-b b-c"},
      {"head\trelation\ttail\nx\tknows\ty\ny\tlikes\tz\n", "x>y/knows y>z/likes"},
      {"Source,Target,Type,Kind\na,b,Undirected,x\nb,c,Undirected,y\n", "a-b/x b-c/y"},
  });
  expect_graphs({{"source,target,layer\na,b,1\nb,c,2\n", "a-b b-c"}},
                {.weight = "none", .type = "none"});
  expect_graphs({{"a b x\nb c y\n", "a-b/x b-c/y"}}, {.type = "3"});
  expect_graphs({{"0\t100\t1\n1\t100\t2\n2\t101\t3\n", "0>1/100 1>2/100 2>3/101"}},
                {.format = GraphFormat::triples});
}

TEST(EdgeList, NumbersTypesWhateverTheOrderOfLines) {
  std::vector<NamedEdge> edges;
  std::string text = "source,target,relation\n";
  for (int k = 0; k < 300; ++k) {
    edges.insert(edges.begin(), {"a", std::to_string(k % 7), 1, "relation " + std::to_string(k)});
    text += "a," + edges[0].target + "," + edges[0].type + "\n";
  }
  const EdgeTypes expected = make_named_graph(MPI_COMM_SELF, edges).graph.types;
  const EdgeTypes found = replicate(graph_from(text).graph).types;
  EXPECT_EQ(found.names.size(), 300);
  EXPECT_EQ(found.names, expected.names);
  EXPECT_EQ(found.types, expected.types);
  EXPECT_NE(graph_from(text, {.salt = 1}).graph.types.names, found.names);
}

TEST(EdgeList, ObeysItsOptions) {
  const std::string repeated = "a b 2\na b 3\n";
  expect_graphs({{repeated, "a-b:5"}, {"a b\na b\nb a\n", "a-b"}});
  expect_graphs({{repeated, "a-b:3"}}, {.repeats = Repeats::keep_largest});
  expect_graphs({{"a b\na b\n", "a-b:2"}}, {.repeats = Repeats::sum});
  expect_graphs({{repeated, "a-b"}, {"a b friend\n", "a-b"}}, {.weight = "none"});
  expect_graphs({{"(0,0) (0,1)\n", "(0,0)-(0,1)"}}, {.separator = ' '});
  expect_graphs({{"a b 2 3\n", "a-b:3"}}, {.weight = "4"});
  expect_graphs({{"from,to,x,y\na,b,2,3\n", "a-b:3"}}, {.weight = "Y"});
  expect_graphs({{"left right\na b\n", "a-b"}}, {.header = true});
  expect_graphs({{"u v\n1 2\n", "1-2 u-v"}, {"1 2\n2 3\nsum 3\n", "1-2 2-3 3-sum"}},
                {.header = false});
  expect_graphs({{"u v\nx y\n1 2\n", "1-2 x-y"}, {"1 2\n1 2\n", "1-2"}}, {.header = true});
  expect_graphs({{"a;b;1,234\n", "a-b:1.234"}}, {.decimal = DecimalMark::comma});
  expect_graphs({{"a;b;1,234\n", "a-b:1234"}}, {.decimal = DecimalMark::point});
  expect_graphs({{"a;b;1,234\nb;c;0,5\n", "a-b:1.234 b-c:0.5"}});
}

TEST(EdgeList, TellsWhatItAssumed) {
  expect_notes({
      {"a b\nb c\n\nc d\nb c\n", ":5: 1 repeated edge, such as 'b' - 'c'"},
      {"a b\nb a\nb c\n", "1 of 2 edges listed in both directions"},
      {"100000 1\n1e+05 2\n", "'1e+05' and '100000' are the same number"},
      {"left right\na b\nb c\n", "took 'left right' for an edge; `header"},
      {"left right\n1 2\n", "took 'left right' for a header; `header"},
      {"Title\nsource,target\na,b\n", ":1: skipped 1 title row"},
      {"from,to,score\na,b,3\n", "column 'score' is read as weights"},
      {"a b\nb c\n#c d\n", ":3: 1 line, the first here, skipped"},
      {"10 20\n20 30\n3\n", ":3: 1 line, the first here, with one name"},
      {"1 2\n2 3\n3 4\nExported 2024\n", ":4: 1 line, the first here, unlike the others"},
      {"a b\nb c\nTotal 2\n", ":3: 1 line, the first here, unlike the others"},
      {"1 2\n2 3\nTotal 2\n", ":3: 1 line, the first here, skipped as totals"},
      {"u v\n1 2\nu v\n2 3\n", ":3: 1 line, the first here, skipped for repeating"},
      {"4 3\n1 2\n2 3\n3 1\n", "may be the counts"},
  });
  EXPECT_THAT(graph_from("source,target,weight\na,b,1\nb,c,2\n").facts.notes, testing::IsEmpty());
}

TEST(EdgeList, RefusesWhatItCannotRead) {
  expect_refusals({
      {"", "the file is empty"},
      {"# nothing\n\n", "holds no nodes"},
      {"source,target\n", "holds no nodes"},
      {"a b 1\nb c nan\n", ":2: weight: expected a finite number, found 'nan'"},
      {"a b inf\nb c 1\n", ":1: weight: expected a finite number, found 'inf'"},
      {"a b 1\nb c 1e999\n", ":2: weight"},
      {"a b 1\nb c 2\nc d\n", ":3: weight: expected a finite number, found nothing"},
      {"a b\nb c\nc d\nd e f\n", ":4: expected 2 columns"},
      {"1 2\n2 3 x\n", ":2: expected 2 columns"},
      {"a b friend\nb c foe\n", ":1: column 3 holds no weights"},
      {"a;b;1,234\n", "'1,234' is in doubt: decide with `decimal"},
      {"1 2 3 4 5\n2 3 4 5 6\n", "columns 3, 4, 5 all hold numbers"},
      {"target,weight\na,1\n", ":1: expected two columns of nodes"},
      {"a,b\nb,c\n,d\n", ":3: expected two node names"},
      {"1,2\n2,3\n3,4\n4 5\n", ":4: '4 5' does not use the separator"},
      {"a,b\n\"c,d\ne,f\n", ":2: a quote is never closed"},
      {std::string("a b\nb\0 c\n", 9), ":2: found a zero byte"},
      {"1\u00A02\n2\u00A03\n", "holds a no-break space"},
      {"u,v\n1,2\n2,NA\n3,4\n", ":3: a node is missing"},
      {"digraph G {\n  a -> b;\n}\n", "Graphviz's DOT, which fovea does not read"},
      {"{\"nodes\": [], \"links\": []}", "JSON, which fovea does not read"},
      {"0 1 1 0 1\n1 0 0 1 1\n", "no square matrix"},
      {"source target\n1 2 0.5\n1 3 4\n", ":2: expected 2 columns"},
      {"a b 1e308\na b 1e308\n", "no finite number"},
      {"# Directed graph\n# Nodes: 3 Edges: 5\n1 2\n", "5 edges are declared, but 1 found"},
  });
  for (const char* path : {"/no/such/file", "/"}) {
    EXPECT_THAT(refusal_of([&] { static_cast<void>(read_graph(MPI_COMM_WORLD, path)); }),
                HasSubstr(std::string(path) + ": cannot read"));
  }
}

TEST(EdgeList, ReadsFilesOfManyBlocks) {
  constexpr int edges = 60000;
  std::string text;
  for (int k = 0; k < edges; ++k) text += std::to_string(k) + " " + std::to_string(k + 1) + "\r\n";
  const NamedGraph plain = graph_from(text);
  EXPECT_EQ(describe(plain.facts), "edges, undirected, 60001 nodes, 60000 edges");
  const std::string packed = gzipped(text);
  EXPECT_EQ(fingerprint(graph_from(packed).graph), fingerprint(plain.graph));
  EXPECT_THAT(graph_refusal(packed.substr(0, packed.size() - 9)), HasSubstr("truncated"));
  EXPECT_THAT(graph_refusal(text + "1 2 3\n"), HasSubstr(":60001: "));
}

std::string awkward_name(Random& random) {
  const std::vector<std::string> pieces{"a", "7", "é", ",",         "\"",     " ", "\n",
                                        "=", "'", "#", "long name", "\u00A0", "--"};
  std::string name;
  for (int k = random.below(3); k >= 0; --k) name += pieces[random.below(pieces.size())];
  return name;
}

// Files of random lengths put slice boundaries everywhere, also inside quotes and line ends.
TEST(EdgeList, AgreesWithTheSameEdgesInMemory) {
  for (int seed = 0; seed < 150; ++seed) {
    Random random(seed);
    const std::string end = std::vector<std::string>{"\n", "\r\n", "\r"}[seed % 3];
    const char separator = ",;\t"[seed / 3 % 3];
    std::string text = std::string("source") + separator + "target" + separator + "weight" + end;
    std::vector<NamedEdge> edges;
    for (int k = random.below(12); k >= 0; --k) {
      const NamedEdge edge{awkward_name(random), awkward_name(random), 2.0 + random.below(3)};
      for (const std::string& name : {edge.source, edge.target}) {
        append_csv_field(text, name);
        text += separator;
      }
      text += std::to_string(edge.weight) + end;
      edges.insert(edges.begin(), edge);
    }
    if (graph_refusal(text).find("a quote opens here") != std::string::npos) {
      EXPECT_EQ(separator, ',') << text;  // No name holds one of the others.
      continue;
    }
    const NamedGraph expected = make_named_graph(MPI_COMM_SELF, edges);
    const NamedGraph found = graph_from(text);
    EXPECT_EQ(spelled(found), spelled(expected)) << text;
    EXPECT_EQ(all_names(found), all_names(expected)) << text;
  }
}

}  // namespace
}  // namespace fovea::samples
